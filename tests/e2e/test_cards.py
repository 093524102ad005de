"""The CANN backend on the virtual card. None of this shows that it works on hardware."""

import json
import sys

import pytest
from card_host import NEEDS_A_CARD, VIRTUAL_NOTE, assert_timed
from harness import COPY_THE_EXAMPLE, LEAKY_RELU_OPERATOR, finish, needs_other_uids, slow
from messages_server import Reply, serve

KERNEL = "kernel/leaky_relu.cpp"
MODEL = "model_new_ascendc.py"
OVERFLOW = (KERNEL, "kTile = 8192", "kTile = 65536")
SOLVE = ["--rounds", "1", "--agent-command", COPY_THE_EXAMPLE]


def test_doctor_proves_each_layout_on_a_card(host):
    with serve(lambda request: Reply("OK")) as url:
        done = host.call("doctor", "--npu-list", "1", "--json", "--fault", *host.model_flags(url, "claude"))
    report = json.loads(done.stdout)
    checks = {check["name"]: check for check in report["checks"]}
    left_out = {name for name, check in checks.items() if check["status"] != "ok"}
    assert left_out == {"cpu operators not compared", "npu 1 triton"}, checks
    assert "-m pip install triton-ascend" in checks["npu 1 triton"]["detail"]
    assert (done.returncode, report["ok"], report["backend"]) == (0, True, "cann")
    layouts = ("pybind", "torch_ops", "asc", "operator_project", "rtc")
    assert {f"npu 1 {name}" for name in (*layouts, "timing", "fault", "hang")} < checks.keys()
    assert "npu_rms_norm" in checks["cpu operators"]["detail"]
    assert {f"npu 1 rtc {variant}" for variant in ("expressions", "templates", "order", "mixed")} < checks.keys()
    assert "NPU 1 is davinci5: 910B3, health OK" in checks["cards"]["detail"]
    assert checks["npu 1"]["detail"].endswith("on davinci5")
    assert "Claude Code" in checks["agent"]["detail"]
    assert host.machine.opens(4) == 0


def test_doctor_says_what_to_do(host):
    host.environment["ASCEND_HOME_PATH"] = str(host.folder / "absent")
    with serve(lambda request: Reply("invalid key", status=401)) as url:
        done = host.call("doctor", *host.model_flags(url))
    assert done.returncode == 2
    assert "failed  toolkit: no CANN toolkit" in done.stdout
    assert "failed  provider: HTTP 401: invalid key\n        What to do: check --base-url" in done.stdout


def test_a_pass_is_timed_on_the_card_that_was_asked_for(host):
    host.add_operators(1)
    host.machine.set_npu_smi(processes=[(5, "vllm")])
    host.checks = []
    done = host.run("--ids", "1", "--npu", "1", *SOLVE, "--agent-command", f"{COPY_THE_EXAMPLE}; opsmith try > tried")
    assert done.stdout.startswith("Backend: cann\n")
    assert (host.workspace("1_Leaky") / "tried").read_text().startswith("PASSED (backend: cann)")
    assert "NPU 1 is in use by vllm (pid 4242)" in done.stderr
    verdict = host.results()["1_Leaky"]["verdict"]
    assert_timed(verdict)
    assert verdict["derived_cases"]["passed"] == verdict["derived_cases"]["total"] > 0
    assert verdict["notes"] == [VIRTUAL_NOTE, "timed while others were using the card: vllm (pid 4242)"]
    assert f"| {verdict['speedup']:.2f} | 成功 | 是 |" in (host.output / "final_batch_report.md").read_text()
    assert host.machine.opens(4) == 0


def test_a_reference_that_needs_the_card_runs_there_and_events_stand_in_for_the_profiler(host):
    host.machine.set_card(4, no_profiler=True)
    vendor = LEAKY_RELU_OPERATOR.replace("torch.nn.functional.leaky_relu", NEEDS_A_CARD)
    verdict = host.judge(host.add_operator("1_Vendor", vendor), host.candidate())
    assert_timed(verdict, "events")


@pytest.mark.parametrize(
    ("flags", "variables", "words"),
    [
        (["--npu-list", "4,5"], {}, "there is no NPU 5; ids count this machine's or container's cards from 0"),
        ([], {"ASCEND_HOME_PATH": "/absent"}, "no CANN toolkit with a set_env.sh is in /absent"),
        (["--backend", "cann"], {"OPSMITH_ASCEND_ROOT": "/absent"}, "there is no /dev/davinci"),
        (["--soc", "Ascend1"], {}, "give --soc a name such as"),
    ],
)
def test_what_is_absent_is_refused_before_anything_starts(host, flags, variables, words):
    host.add_operators(1)
    host.environment.update(variables)
    done = host.run("--ids", "1", *flags, *SOLVE)
    assert (done.returncode, done.stderr.count("\n"), host.output.exists()) == (1, 1, False)
    assert words in done.stderr


def test_a_fault_carries_the_devices_reason_and_a_healthy_card_stays_in_use(host):
    verdict = host.judge(host.add_operator("1_Leaky"), host.candidate([OVERFLOW]))
    assert verdict["status"] == "RUNTIME_ERROR"
    assert "device fault, errorStr: " in verdict["message"]
    assert "overflows UB" in verdict["message"]
    assert "plog: [ERROR] RUNTIME EZ9999" in verdict["message"]
    assert host.machine.opens(4) == 3  # The check at the start, the candidate, and the known-good kernel.


@slow
def test_a_fault_with_no_reason_is_run_again_with_the_log_on(host):
    host.machine.set_card(4, loses_its_log=True)
    host.add_operators(1)
    agent = f"{COPY_THE_EXAMPLE} && sed -i 's/{OVERFLOW[1]}/{OVERFLOW[2]}/' {KERNEL}"
    host.run("--ids", "1", "--npu", "0", "--rounds", "1", "--agent-command", agent)
    verdict = host.results()["1_Leaky"]["verdict"]
    assert "errorStr" not in verdict["message"]
    assert (verdict["diagnosis"]["sufficient"], verdict["diagnosis"]["cases"][0]["id"]) == (True, "fault-ub-capacity")


@pytest.mark.parametrize(
    ("change", "flags", "status", "backend", "words"),
    [
        (
            (KERNEL, "AscendC::LeakyRelu(", "AscendC::Leaky("),
            [],
            "COMPILE_ERROR",
            "cann",
            "kernel/leaky_relu.cpp:14:14: error",
        ),
        (OVERFLOW, ["--precheck"], "RUNTIME_ERROR", "emulator", "overflows UB"),
    ],
)
def test_a_failed_build_or_precheck_takes_no_card(host, change, flags, status, backend, words):
    verdict = host.judge(host.add_operator("1_Leaky"), host.candidate([change]), *flags)
    assert (verdict["status"], verdict["backend"]) == (status, backend)
    assert words in verdict["message"]
    assert host.machine.opens(4) == 1  # The check at the start.


@slow
def test_what_the_emulator_cannot_judge_goes_on_to_the_card(host):
    operator = host.add_operator("1_Leaky")
    candidate = host.candidate([(MODEL, "return result", "__import__('torch_npu').profiler; return result")])
    assert host.judge(operator, candidate, "--backend", "emulator")["status"] == "UNSUPPORTED"
    verdict = host.judge(operator, candidate, "--precheck")
    assert (verdict["status"], verdict["backend"]) == ("PASSED", "cann")


def test_a_card_that_dies_costs_no_operator_its_verdict_and_returns_when_well(host):
    host.add_operators(3)
    host.machine.set_card(5, dies_at=1)
    last_waits = f"{COPY_THE_EXAMPLE}; [ $OPSMITH_OPERATOR != 3_Leaky ] || until [ -e go ]; do sleep 0.1; done"
    campaign = host.start(*host.run_flags("--ids", "1-3", "--npu-list", "0,1", *SOLVE, "--agent-command", last_waits))
    assert any("[NPU 1] quarantined: a known-good kernel fails" in line for line in campaign.stdout)
    host.machine.set_card(5)
    assert any("[NPU 1] well again" in line for line in campaign.stdout)
    (host.workspace("3_Leaky") / "go").touch()
    assert (finish(campaign).returncode, host.statuses()) == (0, ["PASSED"] * 3)
    assert [(row["rounds"], row["verdict"]["speedup"] > 0) for row in host.results().values()] == [(1, True)] * 3


def test_no_campaign_starts_without_a_working_card(host):
    host.add_operators(1)
    host.machine.set_card(4, busy=True)
    host.machine.set_npu_smi(health=("OK", "Critical"))
    for device, words in (("0", "the device is used"), ("1", "health as Critical")):
        done = host.run("--ids", "1", "--npu", device, "--sandbox", "bwrap", *SOLVE)
        assert done.returncode == 1
        assert words in done.stderr


@slow
def test_two_processes_take_turns_on_one_card(host):
    command = ["eval", host.add_operator("1_Leaky"), "--solution", host.candidate([OVERFLOW])]
    both = [host.start(*command) for _ in range(2)]
    assert [finish(process).returncode for process in both] == [2, 2]
    assert host.machine.opens(4) == 6


@needs_other_uids
def test_doctor_names_a_neighbours_card_as_what_stops_the_process_sandbox(host):
    host.machine.set_card(5, busy=True)
    done = host.call("doctor", "--npu-list", "0", "--sandbox", "process", "--agent-command", "true")
    assert "give the container only the nodes of its own cards" in done.stdout
    assert (done.returncode, host.machine.opens(4)) == (2, 0)


def test_a_jail_that_gets_another_card_than_its_lease_runs_nothing(host):
    host.machine.set_card(4, is_really=7)
    done = host.call("eval", host.add_operator("1_Leaky"), "--solution", host.candidate(), "--sandbox", "bwrap")
    assert (done.returncode, "a jail for davinci4 got davinci7" in done.stderr) == (1, True), done.stderr


def add_project(host):
    """Makes the working directory one that was written for the old script."""
    files = {
        ".claude/CLAUDE.md": "Follow the house rules.",
        ".claude/settings.json": json.dumps(
            {
                "env": {
                    "ANTHROPIC_BASE_URL": "http://127.0.0.1:1",
                    "ANTHROPIC_AUTH_TOKEN": "project-key",
                    "https_proxy": "http://me:project-key@127.0.0.1:1",
                    "HOUSE": "rules",
                }
            }
        ),
        ".env": "project-key",
        "utils/evaluate_ascendc.sh": f"""{sys.executable} -c '
import os, torch
torch.npu.set_device(0)
print("drove the card", os.environ["ASCEND_RT_VISIBLE_DEVICES"], os.environ["ASCENDC_SOC_VERSION"])'""",
    }
    for name, text in files.items():
        (host.folder / name).parent.mkdir(exist_ok=True)
        (host.folder / name).write_text(text)
    host.candidate()
    host.add_operators(1)


@pytest.mark.parametrize("mode", ["pin", pytest.param("lease", marks=slow)])
def test_a_project_written_for_the_old_script_runs_unchanged(host, mode):
    work = 'cp -r candidate/* "$OPSMITH_WORKSPACE"; bash utils/evaluate_ascendc.sh; echo $HOUSE $MINE; touch utils/new'
    look = f"grep -rs project-key .; ls {host.machine.dev}; opsmith try"

    def model(request):
        return Reply(calls=[("Bash", {"command": [work, look][request.turn]})]) if request.turn < 2 else Reply("Done.")

    add_project(host)
    host.environment["MINE"] = "passed on"
    with serve(model) as url:
        flags = ["--device-mode", "lease"] if mode == "lease" else []
        done = host.run("--ids", "1", "--npu", "1", "--pass-env", "MINE", *flags, *host.model_flags(url, "claude"))
    assert host.statuses() == ["PASSED"], done.stdout + done.stderr
    assert not (host.folder / "utils/new").exists()

    messages = host.trajectory("1_Leaky")
    workspace = host.workspace("1_Leaky")
    operator = workspace.parent / "home/operator/1_Leaky.py"
    assert "Follow the house rules." in messages[1]["content"]
    assert messages[1]["content"].endswith(
        f"使用当前agent生成ascendC算子，npu=0，算子描述文件为 {operator}，输出到 {workspace}/"
    )
    worked, looked = (message["content"] for message in messages if message["role"] == "tool")
    assert "rules passed on" in worked
    assert "project-key" not in looked
    if mode == "pin":
        assert "--device-mode lease would share the cards" in done.stdout
        assert "drove the card 0 Ascend910" in worked
        assert ["davinci4" in looked, "davinci5" in looked, "no opsmith try" in looked] == [False, True, True]
    else:
        assert "Result: pass" in worked
        assert "davinci" not in looked


@slow
def test_a_pinned_card_that_dies_costs_its_agent_no_round(host):
    def model(request):
        if request.turn == 0:
            host.machine.set_card(4, dies_at=1)
            return Reply("My card is broken, so I give up.")
        copy = ("Bash", {"command": 'cp -r candidate/* "$OPSMITH_WORKSPACE"'})
        return Reply(calls=[copy]) if request.turn == 1 else Reply("Done.")

    add_project(host)
    with serve(model) as url:
        done = host.run("--ids", "1", "--npu-list", "0,1", "--rounds", "1", *host.model_flags(url))
    assert "[NPU 0] quarantined" in done.stdout
    assert "[NPU 1] 1_Leaky: round 2: PASSED" in done.stdout


def test_a_projects_agent_that_never_reaches_the_gateway_is_an_infra_error(site):
    add_project(site)
    done = site.run("--ids", "1", "--agent-command", 'cp -r candidate/* "$OPSMITH_WORKSPACE"')
    assert (done.returncode, site.statuses()) == (3, ["INFRA_ERROR"])
    assert "no request of the agent's reached the gateway" in done.stdout
