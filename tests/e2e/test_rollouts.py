"""Sampling settings, token ids and the rollouts export, with a scripted model on a stand-in for vLLM or SGLang."""

import itertools
import json
import math

import pytest
from chat_completions import chunks_of, completion_of
from harness import COPY_THE_EXAMPLE, KEY
from messages_server import Handler, Reply, Request, serve

END = 151645
TRY = ("Bash", {"command": "opsmith try"})


def ids_of(message):
    """A chat template and a tokeniser in one. It leaves out reasoning, unless that is being written."""
    calls = [json.loads(call["function"]["arguments"]) for call in message.get("tool_calls", [])]
    return [*map(ord, (message.get("content") or "") + (json.dumps(calls, sort_keys=True) if calls else "")), END]


def logprob_of(token):
    return -(token % 64) / 8


class TokenHandler(Handler):
    """Shapes its replies as vLLM does, or as SGLang does for the model of that name."""

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        is_sglang = "sglang" in body["model"]
        if is_sglang and body.get("stream"):
            return self.send_json(
                400, {"object": "error", "message": "return_meta_info is not supported with streaming."}
            )
        completion = completion_of(self.server.model(Request(self.path, {}, body)).message(body["model"]))
        choice = completion["choices"][0]
        prompt = [token for message in body["messages"] for token in ids_of(message)]
        ids = [*map(ord, choice["message"].get("reasoning_content", "")), *ids_of(choice["message"])]
        completion["usage"] = {"prompt_tokens": len(prompt), "completion_tokens": len(ids)}
        if is_sglang:
            entries = [[logprob_of(token), token, None] for token in ids]
            choice.update(prompt_token_ids=prompt, meta_info={"output_token_logprobs": entries})
            return self.send_json(200, completion)
        chunks = list(chunks_of(completion, True))
        chunks[0]["prompt_token_ids"] = prompt
        for chunk, part in ((chunks[1], ids[:2]), (chunks[-2], ids[2:])):
            chunk["choices"][0].update(token_ids=part, logprobs={"content": [{"logprob": logprob_of(t)} for t in part]})
        return self.send_stream(chunks, "", "data: [DONE]\n\n")


@pytest.fixture(autouse=True)
def token_server(monkeypatch):
    monkeypatch.setattr("messages_server.Handler", TokenHandler)


def campaign(site, model, *flags, agent="openai"):
    site.add_operators(1)
    site.environment["OPENAI_API_KEY"] = KEY
    with serve(model) as url:
        common = ["--ids", 1, "--rounds", 1, "--protocol", "openai", "--token-ids", *site.model_flags(url, agent)]
        done = site.run(*common, *flags)
    assert done.returncode == 0, done.stdout + done.stderr


def rollouts(site, *flags):
    done = site.call("export", site.output, "--format", "rollouts", "--include-scripted", "--to", "set", *flags)
    assert done.returncode == 0, done.stderr
    return [json.loads(line) for line in (site.folder / "set/train.jsonl").read_text().splitlines()], done.stderr


def learnt(sequence):
    ids = list(itertools.compress(sequence["response_ids"], sequence["loss_mask"]))
    expected = [logprob_of(t) if mask else 0 for t, mask in zip(sequence["response_ids"], sequence["loss_mask"])]
    assert sequence["logprobs"] == expected
    assert len(expected) == len(sequence["response_ids"]) == len(sequence["loss_mask"])
    return "".join("|" if token == END else chr(token) for token in ids)


def test_a_group_is_exported_whole_with_rewards_tries_and_masks(site):
    solve = ("Bash", {"command": f"opsmith try; {COPY_THE_EXAMPLE}; opsmith try --case 2"})
    scripts = [[Reply("Copying.", calls=[solve]), Reply("Done.")], [Reply("No.")], [Reply("No.")]]
    requests = []

    def model(request):
        requests.append(request)
        return scripts[sum(each.turn == 0 for each in requests) - 1][request.turn]

    (site.folder / "opsmith.toml").write_text("[sampling]\ntemperature = 1.5\nmin_p = 0.05\n[reward]\ncheat = 0.05")
    campaign(
        site,
        model,
        "--samples",
        3,
        "--jobs",
        1,
        "--config",
        "opsmith.toml",
        "--sampling",
        "temperature=0.6, top-k=20",
    )
    settings = {"temperature": 0.6, "top_k": 20, "min_p": 0.05}
    assert all(request.body.items() >= settings.items() for request in requests)

    rows, warnings = rollouts(site)
    assert [(row["group"], row["group_size"], row["sample"]) for row in rows] == [(1, 3, 1), (1, 3, 2), (1, 3, 3)]
    assert ([row["status"] for row in rows], warnings) == (["PASSED", "NO_CANDIDATE", "NO_CANDIDATE"], "")
    passed = rows[0]
    estimate = passed["verdict"]["estimate"]
    assert math.isclose(passed["reward"], 0.5 + 0.5 * estimate["floor_microseconds"] / estimate["microseconds"])
    assert [(step["round"], step["case"], step["verdict"]["status"], step["reward"]) for step in passed["tries"]] == [
        (None, None, "NO_CANDIDATE", 0),
        (None, 2, "PASSED", None),
        (1, None, "PASSED", passed["reward"]),
    ]
    [conversation] = passed["conversations"]
    assert [message["role"] for message in conversation["messages"]][2:] == ["assistant", "tool", "assistant"]
    assert conversation["loss_mask"] == [0, 0, 1, 0, 1]
    [sequence] = conversation["sequences"]
    assert (learnt(sequence), sequence["sampling"]) == (f"Copying.{json.dumps([solve[1]])}|Done.|", settings)
    last_prompt = [token for message in requests[1].body["messages"] for token in ids_of(message)]
    assert sequence["prompt_ids"] + sequence["response_ids"] == [*last_prompt, *map(ord, "Done."), END]
    first, second = sequence["replies"]
    assert first["at_ms"] <= passed["tries"][0]["at_ms"] <= passed["tries"][1]["at_ms"] <= second["at_ms"]
    assert [learnt(row["conversations"][0]["sequences"][0]) for row in rows[1:]] == ["No.|", "No.|"]
    assert [row["reward"] for row in rollouts(site, "--config", "opsmith.toml")[0]] == [passed["reward"], 0.05, 0.05]

    refused = site.call("export", site.output, "--format", "rollouts", "--verdict", "passed", "--to", "set")
    assert (refused.returncode, "--verdict does not go with" in refused.stderr) == (1, True)


def test_claude_code_on_sglang_starts_a_new_sequence_where_the_template_drops_reasoning(site):
    script = [Reply(thinking="Hm.", calls=[TRY]), Reply("Again.", calls=[TRY]), Reply("I give up.")]
    campaign(
        site,
        lambda request: script[request.turn],
        "--model",
        "scripted-sglang",
        "--sampling",
        "top_p=0.9",
        agent="claude",
    )
    [row], _ = rollouts(site)
    sequences = row["conversations"][0]["sequences"]
    call = json.dumps([TRY[1]])
    assert learnt(sequences[0]) == f"Hm.{call}|"
    assert "".join(map(learnt, sequences[1:])) == f"Again.{call}|I give up.|"
    assert [sequence["sampling"]["top_p"] for sequence in sequences] == [0.9] * len(sequences)


def test_ids_that_spell_a_secret_are_left_out_and_other_conditions_make_another_group(site):
    secret = "ghp_" + "aB3dE6" * 6
    campaign(site, lambda _: Reply(f"I found {secret}"))
    campaign(site, lambda _: Reply("No."), "--fresh", "--sampling", "temperature=0.1")
    rows, warnings = rollouts(site)
    assert sorted((row["group"], row["group_size"]) for row in rows) == [(1, 1), (2, 1)]
    assert sorted(len(row["conversations"][0]["sequences"]) for row in rows) == [0, 1]
    assert (secret in json.dumps(rows), "spell a secret" in warnings) == (False, True)
    kept = [learnt(row["conversations"][0]["sequences"][0]) for row in rollouts(site, "--no-redact")[0]]
    assert sorted(kept) == [f"I found {secret}|", "No.|"]


@pytest.mark.parametrize(
    ("flags", "table", "complaint"),
    [
        (["--sampling", "temperature=3"], "", "--sampling temperature must be a number from 0 to 2"),
        (["--sampling", "top_p=nan"], "", "top_p must be a number above 0"),
        (["--sampling", "top_k=1.5"], "", "top_k must be a number that is whole"),
        (["--sampling", "seed=1"], "", "seed is no setting; choose from temperature, top_p"),
        (["--sampling", "0.7"], "", "'0.7': give a name and a number"),
        (["--sampling", "min_p=0.1"], "", "the Messages API has no min_p"),
        (["--token-ids"], "", "--token-ids needs chat completions"),
        ([], 'temperature = "0.7"', "opsmith.toml:2: temperature must be a number"),
        ([], "temp = 1", "[sampling] has no setting 'temp'"),
    ],
)
def test_a_bad_setting_is_named(site, flags, table, complaint):
    site.add_operators(1)
    (site.folder / "opsmith.toml").write_text(f"[sampling]\n{table}")
    with serve(lambda _: Reply("No.")) as url:
        done = site.run("--ids", 1, "--config", "opsmith.toml", *site.model_flags(url), *flags)
    assert (done.returncode, complaint in done.stderr) == (1, True), done.stderr


def test_an_agent_that_stalls_with_nothing_written_earns_nothing(site):
    campaign(site, lambda request: Reply(calls=[("Bash", {"command": "sleep 600"})]), "--timeout", 2)
    [row], _ = rollouts(site)
    assert (row["status"], row["reward"]) == ("TIMEOUT", 0)
