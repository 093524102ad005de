"""Agents on chat completions, and pools of endpoints. Every model here is scripted."""

import json
import ssl
import subprocess
import threading
import time

import pytest
from harness import CLAUDE, COPY_THE_EXAMPLE, KEY, LEAKY_RELU, assert_well_formed, finish, wait_until
from messages_server import Handler, Reply, Server, serve

ONE_ROUND = ["--ids", "1", "--rounds", "1"]


def chat_flags(site, url, agent="openai"):
    site.add_operators(1)
    site.environment["OPENAI_API_KEY"] = KEY
    return ["--agent", agent, "--claude-bin", CLAUDE, "--model", "scripted", "--base-url", url]


def summary(site):
    path = site.output / "results.json"
    return json.loads(path.read_text()) if path.exists() else {}


def find_complaint(request):
    """What a strict server with a reasoning model refuses."""
    messages = request.body["messages"]
    if request.path != "/v1/chat/completions" or request.headers["authorization"] != f"Bearer {KEY}":
        return "wrong route or key"
    if any(message["role"] == "system" for message in messages[1:]):
        return "System message must be at the beginning."
    calls = [call for message in messages for call in message.get("tool_calls", [])]
    if sorted({call["id"] for call in calls}) != sorted(m["tool_call_id"] for m in messages if m["role"] == "tool"):
        return "Each tool call needs one result."
    if any(not call["function"]["arguments"].endswith("}") for call in calls):
        return "Unterminated string"
    if any("tool_calls" in message and "reasoning_content" not in message for message in messages):
        return "No reasoning."
    return None


def test_a_call_that_the_output_limit_cut_is_named_as_that_is_not_run_and_does_not_go_on_for_ever(site):
    cut = ("Write", '{"file_path": "cut", "content": "int ma')
    script = [
        Reply(calls=[("Bash", {"command": "touch whole"}), cut], stop_reason="max_tokens"),
        Reply(calls=[("Write", {"file_path": "cut", "content": "closed by the server"})], stop_reason="max_tokens"),
        Reply(calls=[cut], tokens=(1, 16384)),
        Reply(calls=[cut], stop_reason="max_tokens"),
    ]
    requests = []

    def model(request):
        requests.append(request.body["messages"])
        return script[min(request.turn, 3)]

    with serve(model) as url:
        site.run(*ONE_ROUND, *chat_flags(site, url))
    answers = [message["content"] for message in requests[-1] if message["role"] == "tool"]
    assert ["cut off at the output limit" in answer for answer in answers] == [False, True, True, True]
    workspace = site.workspace("1_Leaky")
    assert (len(requests), (workspace / "whole").exists(), (workspace / "cut").exists()) == (4, True, False)
    assert "4 replies in a row were cut off" in (workspace.parent / "agent.log").read_text()


@pytest.mark.parametrize("agent", ["claude", "openai"])
def test_an_agent_finishes_an_operator_on_a_strict_chat_server(site, agent):
    faults = [Reply("x" * 300, stream_fault="error"), Reply("slow down", status=429)]
    script = [
        Reply(thinking="First thought.", calls=[("Bash", '{"command": "')]),
        Reply("Again.", calls=[("Bash", {"command": COPY_THE_EXAMPLE}), ("Bash", {"command": "ls kernel"})]),
        Reply("Done.", tokens=(1000, 10)),
    ]
    requests = []

    def model(request):
        requests.append(request.body)
        complaint = find_complaint(request)
        return Reply(complaint, status=400) if complaint else faults.pop() if faults else script[request.turn]

    with serve(model) as url:
        flags = chat_flags(site, url, agent)
        if agent == "claude":  # As the old proxy was set up.
            (site.folder / "old.env").write_text(
                f"PREFERRED_PROVIDER=openai\nOPENAI_BASE_URL={url}\nBIG_MODEL=scripted"
            )
            flags = ["--claude-bin", CLAUDE, "--env-file", "old.env"]
        done = site.run(*ONE_ROUND, *flags)
    assert site.statuses() == ["PASSED"], done.stdout + done.stderr
    assert {request["model"] for request in requests} == {"scripted"}
    assert [m["reasoning_content"] for m in requests[-1]["messages"] if "tool_calls" in m] == ["First thought.", ""]
    messages = site.trajectory("1_Leaky")
    assert_well_formed(messages)
    said = [message["content"] for message in messages if message["role"] == "assistant"]
    assert said == ["<think>\nFirst thought.\n</think>", "Again.", "Done."]
    results = [message["content"] for message in messages if message["role"] == "tool"]
    assert ["command" in results[0], "leaky_relu.cpp" in results[2]] == [True, True]
    assert site.results()["1_Leaky"]["spend"]["turns"] == 3


@pytest.mark.parametrize("way", ["refusal", "finish reason", "silence"])
def test_the_built_in_loop_compacts_and_goes_on(site, way):
    window = 30_000  # Characters.
    steps = []
    summaries = []

    def model(request):
        size = len(json.dumps(request.body["messages"]))
        if "tools" not in request.body:
            summaries.append(size)
            return Reply("exceeded model token limit", status=400) if len(summaries) == 1 else Reply("My notes.")
        if size > window and way == "refusal":
            return Reply("The input is longer than the model's context length", status=400)
        if size > window and way == "finish reason":
            return Reply("I was", stop_reason="model_context_window_exceeded")
        steps.append((size, request.user_text))
        calls = [("Bash", {"command": "seq 2000"})] if len(steps) < 6 else []
        return Reply("" if calls else "Done.", calls=calls, tokens=(size // 4, 1))

    if way == "silence":
        site.environment["CLAUDE_CODE_MAX_CONTEXT_TOKENS"] = str(window // 4)
    with serve(model) as url:
        done = site.run(*ONE_ROUND, *chat_flags(site, url))
    assert site.statuses() == ["NO_CANDIDATE"], done.stdout
    assert len(steps) == 6
    assert max(size for size, _ in steps) <= window
    assert summaries[1] < summaries[0]
    assert "the operator 1_Leaky" in steps[-1][1]
    assert "My notes." in steps[-1][1]


def test_claude_code_compacts_when_a_chat_server_is_full(site):
    log = []

    def model(request):
        if "summary of the conversation" in request.user_text:
            log.append("summary")
            return Reply("<summary>My notes.</summary>")
        if request.turn == 3 and "summary" not in log:
            return Reply("This model's maximum context length is 9 tokens", status=400)
        log.append("My notes." in request.user_text)
        return Reply("Done.") if log[-1] else Reply(calls=[("Bash", {"command": f"echo {len(log)}"})])

    with serve(model) as url:
        done = site.run(*ONE_ROUND, *chat_flags(site, url, "claude"))
    assert (site.statuses(), log) == (["NO_CANDIDATE"], [False, False, False, "summary", True]), done.stdout


def test_text_mode_writes_code_blocks_and_sends_the_verdict_back(site):
    files = {str(path.relative_to(LEAKY_RELU)): path.read_text() for path in LEAKY_RELU.rglob("*.*")}
    kernel = files.pop("kernel/leaky_relu.cpp")
    blocks = "".join(f"### `{name}`\n```\n{text}```\n" for name, text in files.items())
    answers = [
        Reply(f"{blocks}kernel/leaky_relu.cpp\n```cpp\n{kernel[:99]}", stop_reason="max_tokens"),
        Reply("kernel/leaky_relu.cpp\n```cpp\nbroken\n```"),
        Reply(f"```cpp kernel/leaky_relu.cpp\n{kernel}```", thinking="It did not compile."),
    ]

    def model(request):
        return Reply("tools are not supported", status=400) if "tools" in request.body else answers[request.turn]

    with serve(model) as url:
        done = site.run("--ids", "1", "--text-mode", *chat_flags(site, url))
    assert site.statuses() == ["PASSED"], done.stdout
    messages = site.trajectory("1_Leaky")
    assert_well_formed(messages)
    prompts = [message["content"] for message in messages if message["role"] != "assistant"]
    for words, prompt in zip(["kernel/pybind11.cpp", "functional.leaky_relu", "cut off", "COMPILE_ERROR"], prompts):
        assert words in prompt
        assert "opsmith try" not in prompt
    assert (site.output / "1_Leaky/kernel/leaky_relu.cpp").read_text() == kernel


def test_a_command_speaks_chat_completions_through_the_gateway(site):
    script = site.folder / "agent.py"
    script.write_text("""
import json, os, subprocess, sys, urllib.request
def ask(route, body=None):
    request = urllib.request.Request(os.environ["OPENAI_BASE_URL"] + route, body and json.dumps(body).encode(),
                                     {"authorization": "Bearer " + os.environ["OPENAI_API_KEY"]})
    return json.load(urllib.request.urlopen(request))
messages = [{"role": "system", "content": "S"}, {"role": "user", "content": sys.stdin.read()}]
reply = ask("/chat/completions", {"model": ask("/models")["data"][0]["id"], "messages": messages})
subprocess.run(reply["choices"][0]["message"]["content"], shell=True)
""")
    with serve(lambda request: Reply(find_complaint(request) or COPY_THE_EXAMPLE)) as url:
        site.run(*ONE_ROUND, "--agent-command", f"python3 {script}", *chat_flags(site, url, "command"))
    assert site.statuses() == ["PASSED"]
    assert [message["content"] for message in site.trajectory("1_Leaky")][::2] == ["S", COPY_THE_EXAMPLE]


def test_a_pool_shares_out_conversations_and_no_key_goes_anywhere_else(site):
    keys = {name: f"made-up-{name}-key" for name in ("first", "second", "spent", "wrong")}
    served = {}
    both_at_work = threading.Event()

    def model(request):
        key = request.headers["authorization"].split()[1]
        if key in (keys["spent"], keys["wrong"]):
            return Reply(f"no for {key}", status=402 if key == keys["spent"] else 401)
        served.setdefault(request.user_text.strip(), set()).add((key, request.body["model"], request.path))
        # However far apart the agents start, one endpoint stays taken until the other is needed.
        if len({home for homes in list(served.values()) for home in tuple(homes)}) > 1:
            both_at_work.set()
        both_at_work.wait(120)
        look = f"env; cat '{site.folder}'/secrets/*; sleep 0.3"
        return Reply(calls=[("Bash", {"command": look})]) if request.turn < 2 else Reply(json.dumps(request.body))

    site.add_operators(4)
    (site.folder / "secrets").mkdir()
    (site.folder / "secrets/keys").write_text("\n".join([keys["wrong"], keys["spent"], keys["first"]]))
    (site.folder / "secrets/keys").chmod(0o600)
    site.environment["OTHER_KEY"] = keys["second"]
    config = site.folder / "home/.config/opsmith/opsmith.toml"
    config.parent.mkdir(parents=True)
    with serve(model) as url:
        config.write_text(f"""
            [[endpoint]]
            url = "{url}"
            protocol = "openai"
            model = "a"
            key_file = "{site.folder}/secrets/keys"
            concurrency = 1
            [[endpoint]]
            url = "{url}"
            protocol = "anthropic"
            model = "b"
            key_env = "OTHER_KEY"
            concurrency = 1""")
        flags = ["--ids", "1-4", "--jobs", "4", "--rounds", "1", "--agent", "openai", "--expose", "secrets"]
        done = site.run(*flags)
        assert "holds the provider's key" in site.run(*flags, "--pass-env", "OTHER_KEY").stderr
    assert (done.returncode, site.statuses()) == (0, ["NO_CANDIDATE"] * 4), done.stdout + done.stderr
    assert [len(homes) for homes in served.values()] == [1] * 4
    assert set.union(*served.values()) == {
        (keys["first"], "a", "/v1/chat/completions"),
        (keys["second"], "b", "/v1/messages"),
    }
    assert [(endpoint["fault"] or "").split(" (")[0] for endpoint in summary(site)["endpoints"]] == [
        "key refused",
        "quota exhausted",
        "",
        "",
    ]
    written = b"".join(path.read_bytes() for path in site.output.rglob("*") if path.is_file())
    assert b"OPSMITH_WORKSPACE=" in written
    assert b"made-up" not in written + (done.stdout + done.stderr).encode()


@pytest.mark.parametrize("agent", ["claude", "openai"])
def test_an_exhausted_quota_pauses_and_uses_up_no_time_or_attempt(site, agent):
    refilled = threading.Event()

    def model(request):
        if request.turn == 1 and not refilled.is_set():
            return Reply("You exceeded your current quota", status=429, headers={"retry-after": "1"})
        return Reply(calls=[("Bash", {"command": "true"})]) if request.turn == 0 else Reply("Done.")

    with serve(model) as url:
        flags = [*chat_flags(site, url, agent), "--ids", "1,2", "--timeout", "8", "--stall-timeout", "6"]
        site.add_operators(2)
        campaign = site.start(*site.run_flags(*ONE_ROUND, *flags))
        wait_until(lambda: summary(site).get("paused"))
        time.sleep(8)
        assert "quota exhausted (HTTP 429: You exceeded your current quota)" in summary(site)["paused"]
        assert site.statuses() == ["RUNNING", "PENDING"]
        refilled.set()
        done = finish(campaign)
    assert [(row["status"], row["attempts"], row["verdict"]["notes"]) for row in site.results().values()] == [
        ("NO_CANDIDATE", 1, [])
    ] * 2
    assert done.stdout.index("paused: no endpoint works") < done.stdout.index("resumed")
    assert summary(site)["paused"] is None


def test_a_key_that_has_never_worked_stops_the_queue(site):
    with serve(lambda request: Reply("invalid key", status=401)) as url:
        flags = chat_flags(site, url)
        site.add_operators(3)
        done = site.run("--ids", "1-3", *flags)
    assert (done.returncode, site.statuses()) == (3, ["INFRA_ERROR", "PENDING", "PENDING"])
    assert "Stopped early: no endpoint has ever answered" in done.stdout
    assert [row["attempts"] for row in site.results().values()] == [0, 0, 0]


def test_no_fault_of_a_provider_ends_an_attempt_that_could_go_on(site):
    trouble = ["key"]
    histories = []

    def model(request):
        if trouble[0] == "key" and request.turn == 1:
            return Reply("revoked", status=401)
        if trouble[0] == "tools" and "tools" in request.body:
            return Reply("tool choice is not enabled", status=400)
        if trouble[0] == "history" and "tools" in request.body:
            histories.append(json.dumps(request.body["messages"][2:]))
            if "echo first" in histories[-1]:
                return Reply("that message is not allowed", status=400)
            return Reply("Done.") if request.turn else Reply(calls=[("Bash", {"command": "echo second >> log"})])
        return Reply(calls=[("Bash", {"command": "echo first >> log"})])

    def run(url):
        done = site.run(*ONE_ROUND, "--max-pause", "0", *chat_flags(site, url))
        return done.returncode, site.statuses()

    with serve(model) as url:
        assert run(url) == (3, ["PENDING"])
    assert run(url) == (3, ["PENDING"])  # The connection is refused.
    with serve(model) as url:
        trouble[0] = "tools"
        assert run(url) == (3, ["PENDING"])
        trouble[0] = "history"
        assert run(url) == (0, ["NO_CANDIDATE"])
    assert ("echo first" in histories[0], histories[0].count("connection to the model was lost")) == (True, 1)
    assert (site.workspace("1_Leaky") / "log").read_text() == "first\nsecond\n"


def test_refusals_far_apart_cost_nothing_and_endless_ones_end_the_attempt(site):
    refused, openings = [], []

    def model(request):
        if "tools" not in request.body:
            return Reply("Here.")
        said = json.dumps(request.body["messages"])
        if "the operator 2_" in request.user_text:
            openings.append(request.turn == 0)
            if request.turn:
                return Reply("content filter", status=400)
        elif request.turn > said.count("connection to the model was lost"):
            refused.append(request.turn)
            return Reply("content filter", status=400)
        return Reply(calls=[("Bash", {"command": f"echo {request.turn}"})]) if request.turn < 4 else Reply("Done.")

    with serve(model) as url:
        flags = chat_flags(site, url)
        site.add_operator("2_Leaky")
        done = site.run("--ids", "1,2", "--rounds", "1", *flags)
    assert site.statuses() == ["NO_CANDIDATE", "INFRA_ERROR"], done.stdout
    assert (set(refused), openings.count(True)) == ({1, 2, 3, 4}, 4)
    assert done.stdout.count("takes no more of this conversation") == 3


def test_a_private_ca_is_trusted_only_when_named(site):
    request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out ca.pem"
    names = ["-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run([*request.split(), *names], cwd=site.folder, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(site.folder / "ca.pem", site.folder / "key.pem")
    with Server(("127.0.0.1", 0), Handler) as server:
        server.model = lambda request: Reply("Nothing.")
        server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        flags = [*ONE_ROUND, *chat_flags(site, f"https://127.0.0.1:{server.server_port}")]
        assert "certificate" in site.run(*flags).stdout
        assert site.statuses() == ["INFRA_ERROR"]
        site.environment["NODE_EXTRA_CA_CERTS"] = str(site.folder / "ca.pem")
        site.run(*flags)
        server.shutdown()
    assert site.statuses() == ["NO_CANDIDATE"]


def test_a_proxy_is_used_and_its_password_is_not_shown(site):
    seen = []

    class Proxy(Handler):
        def do_POST(self):
            seen.append((self.path, self.headers["proxy-authorization"]))
            super().do_POST()

    with Server(("127.0.0.1", 0), Proxy) as proxy:
        proxy.model = lambda request: Reply("Nothing.")
        threading.Thread(target=proxy.serve_forever, args=(0.05,), daemon=True).start()
        site.environment["HTTP_PROXY"] = f"http://me:pass-word@127.0.0.1:{proxy.server_port}"
        done = site.run(*ONE_ROUND, *chat_flags(site, "http://model.invalid"))
        proxy.shutdown()
    assert seen == [("http://model.invalid/v1/chat/completions", "Basic bWU6cGFzcy13b3Jk")]
    assert (site.statuses(), "pass-word" in done.stdout + done.stderr) == (["NO_CANDIDATE"], False)
