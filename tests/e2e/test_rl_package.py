"""The package opsmith-rl without any trainer: against a real daemon, and against a stand-in that misbehaves."""

import asyncio
import contextlib
import json
import math
import pickle
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest
import reward_daemon
from harness import ROOT, wait_until
from opsmith_rl import Candidate, Client, OpsmithError, Refused, Unreachable, Unscored, for_swift, for_trl, for_verl
from reward_daemon import ANSWERS, BROKEN, LEAKY
from rewards import TOKEN


def done(reward, status="PASSED"):
    status = "INFRA_ERROR" if reward is None else status
    return 200, {"state": "done", "reward": reward, "verdict": {"status": status}, "feedback": status}


@contextlib.contextmanager
def stand_in(answer, patience=60):
    """`answer` takes a request's body, and gives a status and a body, or None to drop the connection."""
    seen = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            seen.append(json.loads(self.rfile.read(int(self.headers["content-length"]))))
            self.reply(answer(seen[-1]))

        def do_DELETE(self):
            seen.append({"deleted": self.path.rpartition("/")[2]})
            self.reply((200, {}))

        def reply(self, reply):
            if reply:
                self.send_response(reply[0])
                self.send_header("Retry-After", "0")
                self.end_headers()
                self.wfile.write(json.dumps(reply[1]).encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server, pytest.MonkeyPatch.context() as patch:
        patch.setenv("OPSMITH_URL", f"127.0.0.1:{server.server_port}/")
        patch.setenv("OPSMITH_HTTP_TOKEN", TOKEN)
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield Client(patience=patience), seen
        server.shutdown()


def by_text(body):
    """The text is its own reward."""
    return done(json.loads(body.get("completion", body.get("files", {}).get("a")) or "0"))


def test_one_id_goes_through_a_full_daemon_a_lost_connection_and_a_stop():
    script = [(429, {}), None, (202, {"state": "queued"}), (503, {}), (202, {"state": "running"}), done(0.75)]
    with stand_in(lambda _: script.pop(0)) as (client, seen):
        assert client.judge(Candidate("op", "half a pair \ud83d, 算子")).reward == 0.75
    assert seen == [seen[0]] * 6
    assert seen[0]["completion"] == "half a pair ?, 算子"


def test_patience_is_for_an_absent_daemon_and_not_for_a_full_one():
    script = [(429, {}), (429, {}), done(0.5), None]
    with stand_in(lambda _: script.pop(0), patience=0) as (client, _):
        assert client.judge(Candidate("op", "")).reward == 0.5
        with pytest.raises(Unreachable, match="has not answered"):
            client.judge(Candidate("op", ""))


def test_a_refusal_is_raised_and_cancels_the_rest():
    def answer(body):
        if body["operator"] == "slow":
            return 429, {}
        wait_until(lambda: any(each["operator"] == "slow" for each in seen))
        return 404, {"error": "no operator is named typo"}

    with stand_in(answer) as (client, seen):
        with pytest.raises(Refused) as raised:
            client.judge_all([Candidate("slow", ""), Candidate("typo", "")])
        slow = next(body["id"] for body in seen if body.get("operator") == "slow")
        wait_until(lambda: {"deleted": slow} in seen)
    assert "HTTP 404: no operator is named typo" in str(pickle.loads(pickle.dumps(raised.value)))


@pytest.mark.parametrize(
    ("url", "token", "complaint"),
    [
        ("", TOKEN, "set OPSMITH_URL"),
        ("127.0.0.1:1", " ", "set OPSMITH_HTTP_TOKEN"),
        ("127.0.0.1:port", TOKEN, "is not the daemon's address"),
        ("ftp://127.0.0.1", TOKEN, "is not the daemon's address"),
        ("127.0.0.1:1", "two\nlines", "a character that no token has"),
    ],
)
def test_a_bad_setting_is_named(monkeypatch, url, token, complaint):
    monkeypatch.setenv("OPSMITH_URL", url)
    monkeypatch.setenv("OPSMITH_HTTP_TOKEN", token)
    with pytest.raises(OpsmithError, match=complaint):
        Client()


def test_no_trainer_is_given_a_false_zero():
    texts, operators = ["0.25", "null", "0.75", "null", "null", "null"], [*"aaabbb"]
    chats = [[{"role": "assistant", "content": text}] for text in texts]
    with stand_in(by_text) as (_, seen):
        state = SimpleNamespace(global_step=7)
        assert for_trl.Reward()(chats, operators, trainer_state=state) == [0.25, None, 0.75, None, None, None]
        assert ({body["group"] for body in seen}, len({body["id"] for body in seen})) == ({"step 7"}, 6)
        filled = [0.25, 0.5, 0.75, None, None, None]
        assert for_trl.Reward(fill_groups_of=3)(texts, operators) == filled
        assert for_swift.OpsmithReward(SimpleNamespace(num_generations=3))(texts, operators) == filled
        with pytest.raises(Unscored):  # The rest of the second group is in another process.
            for_swift.OpsmithReward(SimpleNamespace(num_generations=6))(texts, operators)
        with pytest.raises(Unscored, match="INFRA_ERROR"):
            asyncio.run(for_verl.compute_score("null", "a"))
        scores = [asyncio.run(for_verl.compute_score(text, "a", unscored="skip")) for text in texts[:2]]
    assert scores[0] == {"score": 0.25, "acc": 1, "unscored": 0}
    assert (math.isnan(scores[1].pop("score")), scores[1]) == (True, {"acc": 0, "unscored": 1})


def test_an_episode_earns_its_best_and_trouble_is_never_the_models():
    async def episode(*submissions):
        environment.reset(operator="op", prompt=[])
        said = [await environment.submit(files) for files in submissions]
        return await environment.get_reward(), said[-1:]

    with stand_in(lambda body: None if body.get("files") == {"a": "gone"} else by_text(body), 0) as (client, seen):
        environment = for_trl.Environment(client, submissions=3)
        best = episode({"a": "0.5", "b": "kept"}, {"a": "0.75"}, {"a": "0.25"}, {"a": "1"})
        assert asyncio.run(best) == (0.75, ["You have no submission left."])
        assert (seen[-1]["files"], len({body["group"] for body in seen})) == ({"a": "0.25", "b": "kept"}, 3)
        assert asyncio.run(episode("text")) == (0, ["`files` must map each path to the file's text."])
        assert asyncio.run(episode({"a": "0.25"}, {"a": "null"}))[0] is None
        with pytest.raises(Unreachable):
            asyncio.run(episode({"a": "gone"}))
        with pytest.raises(Unreachable):  # TRL swallows the tool's error.
            asyncio.run(environment.get_reward())


def test_a_real_daemon_gives_prompts_and_every_reward_through_a_restart(site):
    daemon = reward_daemon.start(site)
    client = Client(site.environment["OPSMITH_URL"], TOKEN)
    prompts = client.prompts()
    assert [prompt.operator for prompt in prompts] == [LEAKY, BROKEN]
    assert ("{{" in prompts[0].system, "leaky_relu(x, slope)" in prompts[0].task) == (False, True)
    command = [sys.executable, "-m", "opsmith_rl", "prompts", "--format", "swift", "--to", site.folder / "rows.jsonl"]
    subprocess.run(command, env={**site.environment, "PYTHONPATH": str(ROOT / "python")}, check=True)
    rows = [json.loads(line) for line in (site.folder / "rows.jsonl").read_bytes().splitlines()]
    assert rows == [for_swift.row_of(prompt) for prompt in prompts]

    example = prompts[0].system.partition("# A whole answer")[2]
    texts = [example, ANSWERS["COMPILE_ERROR"], "", "\0", "x" * 3_000_000]
    candidates = [*(Candidate(LEAKY, text, group="g") for text in texts), Candidate(BROKEN, example)]
    with ThreadPoolExecutor() as threads:
        judging = threads.submit(client.judge_all, candidates)
        client.judge(Candidate(LEAKY, ""))
        daemon.process.kill()
        daemon.process.wait()
        assert not judging.done()
        reward_daemon.start(site, daemon.port)
        passed, *others = judging.result()
    assert (passed.status, passed.reward >= 0.5) == ("PASSED", True), passed.feedback
    expected = [("COMPILE_ERROR", 0.1), *[("NO_CANDIDATE", 0)] * 3, ("INVALID_REFERENCE", None)]
    assert [(each.status, each.reward) for each in others] == expected
    with pytest.raises(Refused, match="HTTP 40[13]"):
        Client(site.environment["OPSMITH_URL"], "another-token").judge(candidates[0])


def test_an_episode_forgets_a_submission_that_was_too_large(site):
    daemon = reward_daemon.start(site)
    environment = for_trl.Environment(Client(site.environment["OPSMITH_URL"], site.environment["OPSMITH_HTTP_TOKEN"]))

    async def episode():
        environment.reset(operator=LEAKY, language="ascendc")
        return [await environment.submit(files) for files in ({"big.txt": "x" * 3_000_000}, {"small.txt": "x"})]

    assert ["2 MiB" in feedback for feedback in asyncio.run(episode())] == [True, False]
    assert daemon.metric("judgement_requests_total") == 2
