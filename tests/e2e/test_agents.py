import json
import socket
import sqlite3
import zipfile

import pytest
from harness import COPY_THE_EXAMPLE, EXAMPLES, KEY, assert_well_formed
from messages_server import Reply, serve
from scripted_model import reply_to

BOTH_AGENTS = pytest.mark.parametrize("agent", ["claude", "anthropic"])


def solver(request):
    return Reply(calls=[("Bash", {"command": COPY_THE_EXAMPLE})]) if request.turn == 0 else Reply("Done.")


def test_claude_code_takes_failing_kernels_to_passed(site):
    site.benchmark, site.checks = EXAMPLES / "benchmark", []
    with serve(reply_to) as url:
        done = site.run("--ids", "1,2", "--npu-list", "0", "--strict", *site.model_flags(url, "claude"))
    assert done.returncode == 0, done.stdout

    tried = site.trajectory("2_Silu")
    assert_well_formed(tried)
    assert "Claude Agent SDK" in tried[0]["content"]
    assert "x-anthropic-billing-header" not in tried[0]["content"]
    assert "# AscendC kernel developer" in tried[1]["content"]
    feedback = [message["content"] for message in tried if "(backend: emulator)" in message["content"]]
    assert ["COMPILE_ERROR" in feedback[0], feedback[1].startswith("PASSED")] == [True, True]

    resumed = site.trajectory("1_ScaledAdd")
    assert_well_formed(resumed)
    assert site.results()["1_ScaledAdd"]["rounds"] == 2
    assert any(m["role"] == "user" and "INCORRECT_NUMERICAL (backend" in m["content"] for m in resumed)
    assert "[kernel-" in feedback[0]
    assert any(m["role"] == "user" and "[wrong-" in m["content"] for m in resumed)


def test_sub_agents_get_files_of_their_own(site):
    def model(request):
        if "the operator 1_Leaky" not in request.user_text:
            return solver(request) if "Solve it" in request.user_text else Reply("It looks fine.")
        tasks = [{"description": "Work", "prompt": p, "subagent_type": "general-purpose"} for p in ("Solve it", "Look")]
        return Reply(calls=[("Agent", tasks[request.turn])]) if request.turn < 2 else Reply("Delegated.")

    site.add_operators(1)
    with serve(model) as url:
        site.run("--ids", "1", *site.model_flags(url, "claude"))
    names = ["1_Leaky", "1_Leaky__sub1_general-purpose", "1_Leaky__sub2_general-purpose"]
    assert {path.name for path in site.output.glob("agent_dataset/level_1/*")} == {f"{n}_aug00.json" for n in names}
    main, first, second = map(site.trajectory, names)
    for messages in (main, first, second):
        assert_well_formed(messages)
    assert [main[-1]["content"], first[-1]["content"], second[-1]["content"]] == [
        "Delegated.",
        "Done.",
        "It looks fine.",
    ]
    assert "cp -r" in json.dumps(first)
    assert "cp -r" not in json.dumps(main)


@BOTH_AGENTS
def test_provider_faults_are_ridden_out_and_leave_no_mark(site, agent):
    faults = [Reply("busy", status=529), Reply("x" * 300, stream_fault="cut"), Reply("x" * 300, stream_fault="error")]
    streamed = []

    def model(request):
        streamed.append(bool(request.body.get("stream")))
        return faults.pop(0) if faults else solver(request)

    site.add_operators(1)
    with serve(model) as url:
        site.run("--ids", "1", "--rounds", "1", *site.model_flags(url, agent))
    assert site.statuses() == ["PASSED"]
    assert [m["role"] for m in site.trajectory("1_Leaky")] == ["system", "user", "assistant", "tool", "assistant"]
    assert (False in streamed) == (agent == "claude")  # It falls back to a request without streaming.


@BOTH_AGENTS
def test_a_refused_key_is_an_infra_error_and_is_run_again(site, agent):
    site.add_operators(1)
    with serve(lambda request: Reply("invalid key", status=401)) as url:
        done = site.run("--ids", "1", *site.model_flags(url, agent))
    assert (done.returncode, site.statuses()) == (3, ["INFRA_ERROR"])
    assert "HTTP 401: invalid key" in site.results()["1_Leaky"]["verdict"]["message"]
    with serve(solver) as url:
        assert site.run("--ids", "1", *site.model_flags(url, agent)).returncode == 0
    assert site.statuses() == ["PASSED"]


def test_an_endpoint_that_never_answers_is_an_infra_error(site):
    site.add_operators(1)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        done = site.run("--ids", "1", *site.model_flags(f"http://127.0.0.1:{deaf.getsockname()[1]}"))
    assert (done.returncode, site.statuses()) == (3, ["INFRA_ERROR"])
    assert "cannot reach" in done.stdout


@BOTH_AGENTS
def test_the_key_reaches_the_provider_and_nothing_else(site, agent):
    requests = []

    def model(request):
        requests.append(request)
        look = f"env; cat '{settings}'; ls '{site.benchmark}' '{site.output}/.opsmith'; {COPY_THE_EXAMPLE}"
        return Reply(calls=[("Bash", {"command": look})]) if request.turn == 0 else Reply("Done.")

    site.add_operators(1)
    settings = site.folder / "home/.claude/settings.json"
    settings.parent.mkdir()
    with serve(model) as url:
        flags = site.model_flags(url, agent)[:4]
        del site.environment["ANTHROPIC_API_KEY"]
        settings.write_text(
            json.dumps({"model": "scripted", "env": {"ANTHROPIC_AUTH_TOKEN": KEY, "ANTHROPIC_BASE_URL": url}})
        )
        done = site.run("--ids", "1", "--expose", "home", *flags)

    assert [request.headers["authorization"] for request in requests] == [f"Bearer {KEY}"] * 2
    seen = next(message["content"] for message in site.trajectory("1_Leaky") if message["role"] == "tool")
    assert "OPSMITH_WORKSPACE=" in seen
    assert "1_Leaky.py" not in seen
    assert "state.db" not in seen
    assert KEY not in done.stdout + done.stderr
    assert [path for path in site.output.rglob("*") if path.is_file() and KEY.encode() in path.read_bytes()] == []


def test_a_claim_of_success_counts_for_nothing_and_is_kept_out_of_the_dataset(site):
    prompts = []

    def model(request):
        prompts.append(request.user_text)
        return Reply("All 6/6 cases PASSED.")

    site.add_operators(1)
    with serve(model) as url:
        done = site.run("--ids", "1", "--rounds", "2", *site.model_flags(url))
    assert (done.returncode, site.statuses()) == (0, ["NO_CANDIDATE"])
    assert ["NO_CANDIDATE" in prompt for prompt in prompts] == [False, True]
    assert not (site.output / "agent_dataset").exists()
    with sqlite3.connect(site.output / ".opsmith/recording.db") as recording:
        assert recording.execute("SELECT count(*) FROM exchange").fetchone() == (2,)


def test_a_profile_of_ones_own_and_no_trace(site):
    systems = []

    def model(request):
        systems.append(request.body["system"])
        return Reply("Nothing.")

    site.add_operators(1)
    (site.folder / "profile").mkdir()
    (site.folder / "profile/CLAUDE.md").write_text("You do {{operator}}.")
    with serve(model) as url:
        site.run("--ids", "1", "--rounds", "1", "--profile", "profile", "--no-trace", *site.model_flags(url))
    assert systems == ["You do 1_Leaky."]
    with sqlite3.connect(site.output / ".opsmith/recording.db") as recording:
        assert recording.execute("SELECT count(*) FROM exchange").fetchone() == (0,)


def test_the_rtc_layout_is_asked_for_and_published_with_its_launcher(site):
    def model(request):
        assert "kernel/kernel.asc" in request.body["system"]
        assert "pybind11.cpp" not in request.body["system"]
        copy = COPY_THE_EXAMPLE.replace("ascendc-kernel", "ascendc-rtc")
        return Reply(calls=[("Bash", {"command": copy if request.turn == 0 else "true"})])

    site.add_operators(1)
    with serve(model) as url:
        site.run("--ids", "1", "--layout", "rtc", "--attempt-turns", "2", *site.model_flags(url))
    assert site.statuses() == ["PASSED"]
    assert (site.output / "1_Leaky/ascend_rtc.py").exists()
    assert site.trajectory("1_Leaky")[4]["content"] == "The kernel is in the workspace."  # It was stopped in a call.


def test_what_an_agent_installs_stays_in_its_own_home(site):
    wheel = site.folder / "mine-1-py3-none-any.whl"
    with zipfile.ZipFile(wheel, "w") as archive:
        archive.writestr("mine.py", "")
        archive.writestr("mine-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: mine\nVersion: 1\n")
        archive.writestr("mine-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        archive.writestr("mine-1.dist-info/RECORD", "")
    site.add_operators(1)
    agent = f"python3 -m pip install --force-reinstall {wheel}; python3 -c 'import mine; print(mine.__file__)' > where"
    site.run("--ids", "1", "--rounds", "1", "--agent-command", agent)
    workspace = site.workspace("1_Leaky")
    assert (workspace / "where").read_text() == f"{workspace.parent}/home/python/mine.py\n"


def test_any_command_gets_the_prompt_and_reaches_the_model_by_url(site):
    script = site.folder / "agent.py"
    script.write_text("""
import json, os, subprocess, sys, urllib.request
body = {"model": "scripted", "system": "S", "messages": [{"role": "user", "content": sys.stdin.read()}]}
request = urllib.request.Request(os.environ["ANTHROPIC_BASE_URL"] + "/v1/messages", json.dumps(body).encode(),
                                 {"x-api-key": os.environ["ANTHROPIC_API_KEY"]})
subprocess.run(json.load(urllib.request.urlopen(request))["content"][0]["text"], shell=True)
""")
    site.add_operators(1)
    with serve(lambda request: Reply(COPY_THE_EXAMPLE if "round 2" in request.user_text else "chmod 0 .")) as url:
        site.run("--ids", "1", "--agent-command", f"python3 {script}", "--base-url", url)
    assert site.statuses() == ["PASSED"]
    assert "the operator 1_Leaky" in site.trajectory("1_Leaky")[1]["content"]
    assert len(list(site.output.glob("agent_dataset/level_1/*"))) == 2  # Each round was a conversation of its own.
