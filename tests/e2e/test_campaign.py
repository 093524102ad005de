import json
import os
import pty
import re
import signal

from harness import COPY_THE_EXAMPLE, HANG, ROOT, assert_well_formed, finish, is_hanging, slow, wait_until
from messages_server import Reply, serve


def table_rows(report):
    return [line.strip("| ").split(" | ") for line in report.read_text().splitlines() if re.match(r"\| \d", line)]


def test_the_example_campaign(site):
    site.environment.update(
        ANTHROPIC_AUTH_TOKEN="bad\nkey", ANTHROPIC_MODEL="other"
    )  # Either would show if it were used.
    site.import_all_of_pytorch()
    done = site.call("example", "--output", site.output)
    assert (done.returncode, site.statuses()) == (0, ["PASSED"] * 4), done.stdout + done.stderr
    for event in ("1_ScaledAdd: round 1: INCORRECT_NUMERICAL", "2_Silu: try: COMPILE_ERROR", "InitBuffer overflows UB"):
        assert event in done.stdout
    assert "\x1b" not in done.stdout

    for name, row in site.results().items():
        assert_well_formed(site.trajectory(name))
        assert json.loads((site.output / name / "verdict.json").read_text()) == row["verdict"]
        solution = ROOT / "examples/solutions" / name
        for source in (path for path in solution.rglob("*") if path.is_file()):
            assert (site.output / name / source.relative_to(solution)).read_text() == source.read_text()
    assert "- 总数: 4\n- 成功: 4\n- 失败: 0\n" in (site.output / "batch_report.md").read_text()
    assert table_rows(site.output / "final_batch_report.md")[1] == [
        "1",
        "2",
        "Silu",
        "-",
        "✅",
        "✅",
        "-",
        "-",
        "-",
        "成功",
        "是",
        "-",
        "-",
    ]


@slow
def test_thirty_operators_on_six_npus_give_thirty_rows_and_trajectories(site):
    def model(request):
        name = re.search(r"the operator (\w+)", request.user_text)[1]
        return (
            Reply(calls=[("Bash", {"command": f"{COPY_THE_EXAMPLE}; ls *_Leaky.py"})])
            if request.turn == 0
            else Reply(name)
        )

    site.add_operators(30)
    with serve(model) as url:
        done = site.run("--range", "1-30", "--npu-list", "0,1,2,3,4,5", *site.model_flags(url))
    assert (done.returncode, site.statuses()) == (0, ["PASSED"] * 30), done.stdout
    assert sorted(int(row[0]) for row in table_rows(site.output / "batch_report.md")) == list(range(1, 31))
    assert len(list(site.output.glob("agent_dataset/level_1/*"))) == 30
    for name in site.results():
        assert [message["content"] for message in site.trajectory(name)[-2:]] == [f"{name}.py", name]
    runs = [(site.output / f"npu_{device}.log").read_text().count("PASSED") for device in range(6)]
    assert sum(runs) == 30
    assert min(runs) > 0


def test_an_agent_that_writes_nothing_gets_no_candidate_and_npu_means_serial(site):
    site.add_operators(2)
    flags = ["--ids", "1,2", "--npu", "3", "--agent-command", "echo success"]
    done = site.run(*flags)
    assert (done.returncode, site.statuses()) == (0, ["NO_CANDIDATE"] * 2)
    assert done.stdout.index("❌ 1_Leaky") < done.stdout.index("2_Leaky: started")
    assert [row[2] for row in table_rows(site.output / "batch_report.md")] == ["❌ 失败"] * 2

    again = site.run(*flags, "--strict")
    assert (again.returncode, "started" in again.stdout) == (2, False)
    site.run(*flags, "--ids", "2", "--retry-failed", "--agent-command", COPY_THE_EXAMPLE)
    assert [(row["status"], row["attempts"]) for row in site.results().values()] == [("NO_CANDIDATE", 1), ("PASSED", 2)]


def test_an_agent_that_cannot_start_is_an_infra_error(site):
    site.add_operators(1)
    done = site.run("--ids", "1", "--agent-command", "no-such-agent")
    assert (done.returncode, site.statuses()) == (3, ["INFRA_ERROR"])
    assert "no-such-agent: command not found" in done.stdout


def test_a_hung_agent_is_ended_at_the_timeout_while_the_others_finish(site):
    site.add_operators(4)
    agent = f"case $OPSMITH_OPERATOR in 1_*) {HANG};; 2_*) {COPY_THE_EXAMPLE}; {HANG};; *) {COPY_THE_EXAMPLE};; esac"
    done = site.run("--ids", "1-4", "--npu-list", "0", "--jobs", "3", "--timeout", "3", "--agent-command", agent)
    assert (done.returncode, site.statuses()) == (0, ["TIMEOUT", "PASSED", "PASSED", "PASSED"])
    assert (site.workspace("1_Leaky") / "hanging").exists()
    assert not is_hanging(site.workspace("1_Leaky"))


def test_the_best_round_stands_and_an_agents_copy_of_the_reference_does_not_count(site):
    site.add_operators(1)
    wrong = f"{COPY_THE_EXAMPLE}; sed -i '/AscendC::LeakyRelu/d' kernel/leaky_relu.cpp"
    forge = "sed -i 's/return torch.nn.*/return x/' 1_Leaky.py"
    agent = f"if [ $OPSMITH_ROUND = 1 ]; then {wrong}; {forge}; else echo broken > kernel/leaky_relu.cpp; fi"
    done = site.run("--ids", "1", "--rounds", "2", "--device-mode", "pin", "--agent-command", agent)
    assert "round 2: COMPILE_ERROR" in done.stdout
    assert site.statuses() == ["INCORRECT_NUMERICAL"]
    assert "mover.Store" in (site.output / "1_Leaky/kernel/leaky_relu.cpp").read_text()


def test_no_agent_is_paid_for_a_faulty_reference(site):
    site.add_operator("1_Broken", "raise ValueError('broken')")
    done = site.run("--ids", "1", "--agent-command", "true")
    assert (done.returncode, site.statuses()) == (0, ["INVALID_REFERENCE"])
    assert not site.workspace("1_Broken").exists()


def test_each_interrupt_ends_every_child_and_the_same_command_resumes(site):
    site.add_operators(3)
    (site.folder / "switch").mkdir()
    agent = (
        f"if [ $OPSMITH_OPERATOR = 2_Leaky ] && [ ! -e {site.folder}/switch/on ]; then {HANG}; fi; {COPY_THE_EXAMPLE}"
    )
    flags = site.run_flags("--ids", "1-3", "--expose", "switch", "--agent-command", agent)
    for sent, status in [(signal.SIGINT, 130), (signal.SIGKILL, -9), (signal.SIGTERM, 143)]:
        campaign = site.start(*flags, start_new_session=True)
        wait_until(lambda: is_hanging(site.workspace("2_Leaky")))
        wait_until(lambda: site.statuses() == ["PASSED", "RUNNING", "PENDING"])
        assert "in use by another opsmith run" in site.call(*flags).stderr

        os.killpg(campaign.pid, sent)  # As a terminal does.
        assert finish(campaign).returncode == status
        if sent == signal.SIGKILL:
            wait_until(lambda: not is_hanging(site.workspace("2_Leaky")))
        else:
            assert not is_hanging(site.workspace("2_Leaky"))
            assert site.statuses() == ["PASSED", "PENDING", "PENDING"]
        (site.workspace("2_Leaky") / "hanging").unlink()

    (site.folder / "switch/on").touch()
    resumed = site.call(*flags)
    assert (resumed.returncode, site.statuses()) == (0, ["PASSED"] * 3)
    assert re.findall(r"(\w+): started", resumed.stdout) == ["2_Leaky", "3_Leaky"]
    assert len(table_rows(site.output / "batch_report.md")) == 3


def test_work_that_was_finished_but_not_yet_judged_is_not_paid_for_twice(site):
    site.add_operators(1)
    flags = site.run_flags("--ids", "1", "--agent-command", f"{COPY_THE_EXAMPLE}; {HANG}")
    campaign = site.start(*flags)
    wait_until(lambda: is_hanging(site.workspace("1_Leaky")))
    campaign.terminate()
    finish(campaign)
    assert (site.call(*flags, "--timeout", "30").returncode, site.statuses()) == (0, ["PASSED"])
    assert len(list(site.output.glob(".opsmith/attempts/*"))) == 1


def test_what_another_tool_left_in_the_output_is_set_aside(site):
    site.add_operators(1)
    (site.output / "1_Leaky").mkdir(parents=True)
    (site.output / "1_Leaky/notes.md").write_text("mine")
    (site.output / "batch_report.md").write_text("mine")
    site.run("--ids", "1", "--agent-command", "true")
    assert [path.read_text() for path in (site.output / ".opsmith/replaced").rglob("*") if path.is_file()] == [
        "mine"
    ] * 2


def test_a_terminal_shows_progress_and_losing_it_ends_nothing(site):
    site.add_operators(1)
    ours, theirs = pty.openpty()
    agent = f"until [ -e go ]; do sleep 0.05; done; {COPY_THE_EXAMPLE}"
    campaign = site.start(*site.run_flags("--ids", "1", "--agent-command", agent), stdout=theirs, stderr=theirs)
    os.close(theirs)
    shown = b""
    while b"agent at work" not in shown:
        shown += os.read(ours, 4096)
    assert b"0/1 done, 0 passed, 1 running; 0/1 NPUs busy" in shown
    os.close(ours)
    campaign.send_signal(signal.SIGHUP)
    (site.workspace("1_Leaky") / "go").touch()
    assert (finish(campaign).returncode, site.statuses()) == (0, ["PASSED"])


def test_an_operators_name_stays_text_in_a_markdown_table(site):
    site.add_operator("1_<img src=x>|&")
    site.run("--ids", "1", "--rounds", "1", "--agent-command", "true")
    assert table_rows(site.output / "batch_report.md")[0][1] == r"1_\<img src=x\>\|\&.py"
