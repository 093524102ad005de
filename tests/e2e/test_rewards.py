"""The routes for rewards: their answers, limits and queue, and what outlasts the daemon."""

import json
import re
import signal
from concurrent.futures import ThreadPoolExecutor

import jsonschema
import pytest
from card_host import assert_timed
from harness import COPY_THE_EXAMPLE, EXAMPLES, LEAKY_RELU_OPERATOR, finish, wait_until
from rewards import JUDGEMENTS, KERNEL, MODEL, OPERATOR, Rewards, completion, files
from slurm import new_cluster

WRONG = (MODEL, "x.contiguous(), slope", "x.contiguous(), 2 * slope")


def variant(number):
    """Other sources that need no new build."""
    return files((MODEL, "", f"# {number}\n"))


def hold_the_device(site, rewards):
    """Judgements then build, and wait."""
    wait_until(lambda: rewards.send("api/v1/devices")[1]["devices"])
    assert site.call("devices", "drain", "0", "--backend", "emulator").returncode == 0


def test_files_and_completions_get_the_judges_verdict_and_a_reward(site):
    site.add_operators(2)
    site.add_operator("3_Broken", LEAKY_RELU_OPERATOR.replace("leaky_relu(x", "no_such_function(x"))
    site.add_operator(
        "4_Vendor",
        "import torch_npu\n"
        + LEAKY_RELU_OPERATOR.replace("torch.nn.functional.leaky_relu", "torch_npu.npu_unheard_of"),
    )
    rewards = Rewards(site)
    right = rewards.judge(files())
    assert (right["verdict"]["status"], right["verdict"]["checks"]) == ("PASSED", "thorough")
    estimate = right["verdict"]["estimate"]
    assert right["reward"] == pytest.approx(0.5 + 0.5 * estimate["floor_microseconds"] / estimate["microseconds"], 0.01)
    assert right["feedback"].startswith("PASSED")
    assert rewards.post(completion=completion(files()))[1]["verdict"] == right["verdict"]
    assert (rewards.metric("judgements_total"), rewards.metric("judgement_requests_shared_total")) == (1, 1)
    assert rewards.post(completion="I cannot.")[1]["reward"] == 0

    # A message quotes the expected value, and so tells which inputs there were.
    def message(group, number):
        return rewards.judge(files(WRONG, (MODEL, "", f"# {number}\n")), group=group)["verdict"]["message"]

    assert message("step 1", 1) == message("step 1", 2) != message("step 2", 1)

    for name, status in (("3_Broken", "INVALID_REFERENCE"), ("4_Vendor", "UNSUPPORTED")):
        unscored = rewards.judge(files(), operator=f"level1/{name}")
        assert (unscored["reward"], unscored["verdict"]["status"]) == (None, status)
    assert rewards.metric("judgements_unscored_ratio") == pytest.approx(2 / 7)

    prompts = rewards.send("api/v1/prompts?offset=1&limit=1")[1]
    assert (prompts["total"], [each["operator"] for each in prompts["prompts"]]) == (4, ["level1/2_Leaky"])
    assert "leaky_relu(x, slope)" in prompts["prompts"][0]["prompt"]
    assert "{{" not in prompts["system"] + prompts["prompts"][0]["prompt"]
    components = rewards.send("api/v1/openapi.json")[1]["components"]
    for schema, value in (("Judgement", right), ("Judgement", unscored), ("Prompts", prompts)):
        jsonschema.validate(value, {"$ref": f"#/components/schemas/{schema}", "components": components})


def test_a_bad_request_is_told_its_fault(site):
    site.add_operators(1)
    rewards = Rewards(site)
    usual = {"operator": OPERATOR, "completion": "nothing"}
    for body, status, words in [
        (b"", 400, "the body"),
        (b"[" * 100_000, 400, "the body"),
        ([], 400, "a JSON object"),
        ({"completion": ""}, 400, "operator is missing"),
        ({"operator": OPERATOR}, 400, "either files or completion"),
        ({**usual, "files": {}}, 400, "either files or completion"),
        ({**usual, "operator": "../level1/1_Leaky"}, 404, OPERATOR),
        ({**usual, "completions": []}, 400, "no key 'completions'"),
        ({**usual, "completion": [{"role": "assistant"}]}, 400, "completion must be a string"),
        ({**usual, "id": "a/b"}, 400, "id must be"),
        ({**usual, "wait": 61}, 400, "wait must be"),
        ({**usual, "language": "cuda"}, 400, "ascendc or triton"),
        ({**usual, "group": "g" * 257}, 400, "256 bytes"),
        ({"operator": OPERATOR, "files": {"a.py": 1}}, 400, "each path to its text"),
        ({"operator": OPERATOR, "files": {"a": "", "a/b": ""}}, 400, "both a file and a folder"),
        ({"operator": OPERATOR, "files": {f"{n}.h": "" for n in range(257)}}, 400, "256 files"),
        *(({"operator": OPERATOR, "files": {p: ""}}, 400, "plain relative") for p in ("../x", "/x", "", "a\0", "a//b")),
        ({**usual, "completion": "x" * 20 * 2**20}, 413, "2 MiB"),
        (iter([b" " * 2**20] * 3), 413, "2 MiB"),
    ]:
        found, answer, _ = rewards.send(JUDGEMENTS, body)
        assert (found, words in answer["error"]) == (status, True), answer
    assert rewards.send(JUDGEMENTS, {**usual, "completion": "x" * 2**20}, token="wrong")[0] == 401
    assert [rewards.send(route, token="wrong")[0] for route in (f"{JUDGEMENTS}/a", "api/v1/prompts")] == [401, 401]
    assert rewards.send(f"{JUDGEMENTS}/unknown")[0] == 404
    text = json.dumps({**usual, "id": None, "completion": "长" * 500_000}, ensure_ascii=False).encode()
    for body in (b"\xef\xbb\xbf" + text, iter([text[:9], text[9:]])):
        assert rewards.send(JUDGEMENTS, body)[1]["reward"] == 0


def test_serve_says_what_rewards_need(site):
    site.add_operators(1)
    (site.folder / "bad.toml").write_text("[reward]\nfault = 0.6\n")
    (site.folder / "own.toml").write_text("[reward]\ncheat = 0.05\n")
    usual = ["--http", 0, "--benchmark-dir", site.benchmark]
    for flags, words in [
        (usual[2:], "add --http"),
        (["--queue", 5], "needs --benchmark-dir"),
        ([*usual[:3], site.folder / "home"], "--benchmark-dir"),
        ([*usual, "--config", "bad.toml"], "wrong is 0.3, and must be at least fault"),
    ]:
        done = site.call("serve", *flags)
        assert (done.returncode, words in done.stderr) == (1, True), done.stderr
    assert Rewards(site, "--config", "own.toml").post(completion="")[1]["reward"] == 0.05


def test_requests_wait_are_cancelled_and_outlast_the_daemon(site):
    site.add_operators(1)
    rewards = Rewards(site, "--npu-list", 0, "--queue", 3, "--checks", "benchmark")
    hold_the_device(site, rewards)
    for name, number in (("a", 1), ("twin", 1), ("b", 2)):
        assert rewards.post(id=name, files=variant(number), wait=0)[0] == 202
    assert rewards.post(id="a", files=variant(1), wait=0.1)[0] == 202
    assert rewards.post(id="a", files=variant(2))[0] == 409
    status, _, headers = rewards.send(JUDGEMENTS, {"operator": OPERATOR, "files": variant(3)})
    assert (status, headers["Retry-After"]) == (429, "5")

    with ThreadPoolExecutor(100) as pool:
        waiting = [pool.submit(rewards.post, id="b", files=variant(2)) for _ in range(100)]
        wait_until(lambda: rewards.send("api/v1/devices")[1]["waiting"] == 2)  # They leave room for others.
        for name in ("a", "b"):
            assert rewards.send(f"{JUDGEMENTS}/{name}", method="DELETE")[1]["state"] == "cancelled"
        assert {(each.result()[1]["state"], each.result()[1]["reward"]) for each in waiting} == {("cancelled", None)}
    wait_until(lambda: rewards.send("api/v1/devices")[1]["waiting"] == 1)

    rewards.process.send_signal(signal.SIGKILL)
    rewards.process.wait()
    rewards = Rewards(site, "--npu-list", 0, "--checks", "benchmark")
    assert rewards.send(f"{JUDGEMENTS}/a")[1]["state"] == "cancelled"
    wait_until(lambda: rewards.send("api/v1/devices")[1]["waiting"] == 1)
    assert "has stopped" in site.call("serve", "--stop").stdout

    rewards = Rewards(site, "--npu-list", 1, "--checks", "benchmark")
    site.call("devices", "add", "1", "--backend", "emulator")
    twin = rewards.post(id="twin", files=variant(1))[1]
    assert (twin["verdict"]["status"], rewards.metric("judgements_total")) == ("PASSED", 1)
    assert rewards.send(f"{JUDGEMENTS}/twin", method="DELETE")[1] == twin


def test_the_machines_trouble_is_tried_again_and_is_never_a_zero(site):
    marks = site.benchmark / "level1/broken"
    site.add_operator(
        "1_Leaky", f"import os\nif os.path.exists({str(marks)!r}):\n    raise MemoryError\n{LEAKY_RELU_OPERATOR}"
    )
    marks.touch()
    rewards = Rewards(site, "--checks", "benchmark")
    first = rewards.judge(files())
    assert (first["reward"], first["verdict"]["status"]) == (None, "INFRA_ERROR")
    assert (rewards.metric("judgements_unscored_total"), rewards.metric("judgement_retries_total")) == (1, 2)
    marks.unlink()
    assert rewards.judge(files())["reward"] > 0.5


def test_feedback_stays_as_it_was_when_cases_are_added(site):
    site.add_operators(1)
    rewards = Rewards(site)
    broken = (KERNEL, "AscendC::LeakyRelu", "AscendC::LeakierRelu")
    before = rewards.judge(files(broken), group="1")
    assert before["verdict"]["diagnosis"]["cases"]
    home = site.folder / "home/.opsmith"
    assert not (home / "diagnoses").exists()
    (home / "rules.yaml").write_text("not: [rules")
    assert rewards.judge(files(broken), group="2")["feedback"] == before["feedback"]


def test_rewards_and_a_campaign_take_turns_on_one_card(host):
    host.add_operators(1)
    rewards = Rewards(host, "--npu-list", 0, "--checks", "benchmark")
    campaign = host.start(*host.run_flags("--ids", 1, "--rounds", 1, "--agent-command", COPY_THE_EXAMPLE))
    answer = rewards.judge(files())
    assert (finish(campaign).returncode, host.statuses()) == (0, ["PASSED"])
    assert_timed(answer["verdict"])
    speedup = answer["verdict"]["speedup"]
    assert answer["reward"] == pytest.approx(0.5 + 0.5 * speedup**2 / (1 + speedup**2))
    holders = {lease["holder"] for lease in rewards.send("api/v1/devices?leases=1")[1]["leases"]}
    assert holders == {"1_Leaky", f"reward for {OPERATOR}"}


def test_rewards_take_their_cards_from_slurm(site):
    site.add_operators(1)
    with new_cluster() as cluster:
        cluster.admit(site)
        rewards = Rewards(site, "--cluster", "slurm", "--checks", "benchmark")
        assert rewards.judge(files())["reward"] > 0.5
        (device,) = rewards.send("api/v1/devices")[1]["devices"]
        assert (device["leases"], bool(re.fullmatch(r"\d+", device["job"]))) == (1, True)
        site.call("serve", "--stop")
        wait_until(lambda: cluster.jobs() == [])


def test_a_triton_completion_is_judged_only_where_triton_is_the_task(site):
    site.benchmark = EXAMPLES / "benchmark"
    rewards = Rewards(site, "--checks", "benchmark")
    text = completion({"silu.py": (EXAMPLES / "triton/2_Silu/2_Silu_generated.py").read_text()})
    asked = {"operator": "level1/2_Silu", "completion": text}
    assert [rewards.post(**asked, **more)[1]["reward"] for more in ({"language": "triton"}, {})] == [0.5, 0]
    assert "Triton" in rewards.send("api/v1/prompts?language=triton")[1]["system"]
