"""The daemon, the orders, and runs that share cards or a folder."""

import json
import os
import re
import signal
import socket
import stat
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from harness import COPY_THE_EXAMPLE, HANG, KEY, WAIT, finish, is_hanging, wait_until
from messages_server import Reply, serve

WAITING = ["--rounds", "1", "--agent-command", WAIT]


def submit(site, *more):
    done = site.call("submit", *site.run_flags(*more)[1:])
    assert done.returncode == 0, done.stdout + done.stderr
    return done


def states(site):
    return [campaign["state"] for campaign in site.status()["campaigns"]]


def test_the_daemon_runs_a_campaign_over_levels_and_tells_of_its_end(site):
    posts = []

    class Webhook(BaseHTTPRequestHandler):
        def do_POST(self):
            posts.append(json.loads(self.rfile.read(int(self.headers["content-length"]))))
            self.send_response(204)
            self.end_headers()

    site.add_operator("1_Leaky")
    site.add_operator("1_Leaky", level=2)
    flags = ["--level", "all", "--ids", "all", "--rounds", "1", "--agent-command", "true"]
    assert "no daemon is running" in site.call("submit", *site.run_flags(*flags)[1:]).stderr
    with HTTPServer(("127.0.0.1", 0), Webhook) as webhook:
        threading.Thread(target=webhook.handle_request, daemon=True).start()
        url = f"http://127.0.0.1:{webhook.server_port}"
        assert site.call("serve", "--detach", "--npu-list", "2,3", "--notify-url", url).returncode == 0
        assert "running already" in site.call("serve").stderr
        done = site.run(*flags, "--strict", "--notify-command", "cat > event.tmp; mv event.tmp event")
        wait_until(lambda: posts and (site.folder / "event").exists())

    assert done.returncode == 2
    assert "2 of levels 1-2" in done.stdout
    assert "NPUs: 2,3" in done.stdout
    assert list(site.results()) == ["1_Leaky", "level2/1_Leaky"]
    assert (site.output / "level2/1_Leaky/verdict.json").exists()
    assert posts == [json.loads((site.folder / "event").read_text())]
    assert (posts[0]["event"], posts[0]["summary"]["failed"]) == ("ended", 2)
    assert "0 of 2 passed" in (site.folder / "home/.opsmith/logs/campaign-1.log").read_text()
    assert re.search(r"level2/1_Leaky +NO_CANDIDATE", site.call("status", "1").stdout)

    refused = site.run("--ids", "1", "--model", "other", "--agent-command", "true", "--base-url", url)
    assert (refused.returncode, "use another folder" in refused.stderr, states(site)) == (1, True, ["finished"])
    assert "has stopped" in site.call("serve", "--stop").stdout
    assert site.status()["daemon"] is None


def test_only_its_user_with_the_token_is_heard(site):
    site.serve()
    control = site.folder / "home/.opsmith/control"
    assert [stat.S_IMODE(path.stat().st_mode) for path in (control, control / "daemon.sock")] == [0o700, 0o600]
    for opening in (b'{"do": "stop", "number": 1}\n', b'{"token": "guess"}\n{"do": "stop"}\n', b"\xff[[[\n"):
        with socket.socket(socket.AF_UNIX) as client:
            client.connect(str(control / "daemon.sock"))
            client.sendall(opening)
            assert client.recv(100) == b""
    site.add_operators(1)
    assert (control / "token").read_text()  # The command does not spell it out, or its jail would be given the file.
    site.run("--ids", "1", "--rounds", "1", "--agent-command", f"cat {control}/tok* > seen; echo end >> seen")
    assert (site.workspace("1_Leaky") / "seen").read_text() == "end\n"


@pytest.mark.parametrize("has_daemon", [True, False])
def test_pause_cancel_resume_and_retry(site, has_daemon):
    site.add_operators(3)
    if has_daemon:
        site.serve()
    campaign = site.start(*site.run_flags("--ids", "1-3", *WAITING))
    site.await_agent("1_Leaky")
    assert "1 attempt will be finished first" in site.call("pause").stdout
    site.release("1_Leaky")
    wait_until(lambda: site.statuses() == ["NO_CANDIDATE", "PENDING", "PENDING"])
    assert states(site) == ["paused"]

    assert "has no operator 9" in site.call("cancel", site.output, "--ids", "9").stderr
    assert "--ids is required" in site.call("cancel", site.output, "--ids", "").stderr
    assert "cancelled 1 operator" in site.call("cancel", site.output, "--ids", "2").stdout
    site.call("resume", site.output)
    site.await_agent("3_Leaky")
    assert "queued 1 attempt again" in site.call("retry", "--ops", "1_Leaky").stdout
    site.release("3_Leaky")
    wait_until(lambda: site.statuses() == ["RUNNING", "CANCELLED", "NO_CANDIDATE"])
    site.call("cancel")
    assert (finish(campaign).returncode, site.statuses()) == (143, ["NO_CANDIDATE", "CANCELLED", "NO_CANDIDATE"])

    again = site.call("retry", site.output, "--ids", "2")
    if not has_daemon:
        assert (again.returncode, "--retry-failed" in again.stderr) == (1, True)
        return
    site.release("2_Leaky")
    wait_until(lambda: states(site) == ["finished"])
    assert [(row["status"], row["attempts"]) for row in site.results().values()] == [("NO_CANDIDATE", 1)] * 3


def test_a_higher_priority_gets_the_next_seat_and_ctrl_c_ends_only_ones_own_campaign(site):
    site.add_operators(3)
    site.serve("--jobs", "1")
    low = site.run_flags("--ids", "1,2", "--jobs", "2", *WAITING)
    starter = site.start(*low)
    site.await_agent("1_Leaky")
    submit(site, "--ids", "3", "--priority", "5", *WAITING)
    site.release("1_Leaky")
    site.await_agent("3_Leaky")
    wait_until(lambda: site.statuses() == ["NO_CANDIDATE", "PENDING", "RUNNING"])
    assert "several campaigns" in site.call("cancel").stderr

    onlooker = site.start(*low)
    assert any("1_Leaky: started" in line for line in onlooker.stdout)
    onlooker.send_signal(signal.SIGINT)
    assert (finish(onlooker).returncode, states(site)) == (130, ["running", "running"])
    starter.send_signal(signal.SIGINT)
    assert (finish(starter).returncode, states(site)) == (130, ["interrupted", "running"])


def test_cards_are_drained_and_added_and_a_stall_is_told(site):
    site.add_operators(1)
    notify = ["--notify-after", "0", "--notify-command", 'echo "$OPSMITH_EVENT_TEXT" >> events']
    started = site.run("--ids", "1", "--detach", *notify, "--agent-command", f"{WAIT}; {COPY_THE_EXAMPLE}")
    assert (started.returncode, "Campaign 1 runs in the daemon" in started.stdout) == (0, True)
    assert "NPU 7 is not in the table" in site.call("devices", "drain", "0,7").stderr
    assert "drained" not in site.call("devices").stdout
    assert "NPU 0 (emulator): drained" in site.call("devices", "drain", "0").stdout
    site.release("1_Leaky")
    events = site.folder / "events"
    wait_until(lambda: events.exists() and "has stalled: each of its cards" in events.read_text())
    site.call("devices", "add", "4")
    wait_until(lambda: "has ended (finished): 1 of 1 passed" in events.read_text())
    assert "PASSED" in (site.output / "npu_4.log").read_text()


def test_two_runs_merge_in_one_folder_take_turns_on_a_card_and_a_dead_one_frees_it(site):
    site.add_operators(2)
    pinned = ["--npu", "0", "--device-mode", "pin", "--rounds", "1", "--agent-command"]
    first = site.start(*site.run_flags("--ids", "1", *pinned, HANG))
    wait_until(lambda: is_hanging(site.workspace("1_Leaky")))
    second = site.start(*site.run_flags("--ids", "2", *pinned, "true"))
    assert any("waiting for NPU 0, which another opsmith is using" in line for line in second.stdout)
    wait_until(lambda: site.statuses() == ["RUNNING", "RUNNING"])
    first.kill()
    assert finish(second).returncode == 0
    status = site.status(site.output)
    assert (status["state"], [op["status"] for op in status["operators"]]) == (
        "interrupted",
        ["PENDING", "NO_CANDIDATE"],
    )
    assert site.run("--ids", "1", *pinned, "true").returncode == 0
    assert "- 总数: 2\n" in (site.output / "batch_report.md").read_text()


def test_until_interrupts_what_runs_and_starts_nothing_more(site):
    site.add_operators(2)
    assert "in the past" in site.run("--ids", "1,2", "--until", "2001-01-01 08:00", *WAITING).stderr
    done = site.run("--ids", "1,2", "--until", site.time_in(seconds=3), *WAITING)
    assert (done.returncode, site.statuses()) == (3, ["PENDING", "PENDING"])
    assert re.search(r"Stopped early: --until \d\d:\d\d has come", done.stdout)
    assert "2_Leaky: started" not in done.stdout


@pytest.mark.parametrize("agent", ["anthropic", "claude"])
def test_after_a_kill_of_the_daemon_the_conversation_goes_on_where_it_was(site, agent):
    openings = []

    def model(request):
        if not request.body.get("tools"):
            return Reply("A side request.")
        openings.append(request.turn == 0)
        said = json.dumps(request.body["messages"])
        steps = {
            "first": "echo step-first",
            "hang": f"echo step-hang; {HANG}",
            "copy": f"echo step-copy; {COPY_THE_EXAMPLE}",
        }
        if is_restarted:
            del steps["hang"]
        left = [command for name, command in steps.items() if f"step-{name}" not in said]
        return Reply(calls=[("Bash", {"command": left[0]})]) if left else Reply("Done.")

    is_restarted = False
    site.add_operators(1)
    daemon = site.serve()
    with serve(model) as url:
        follower = site.start(*site.run_flags("--ids", "1", *site.model_flags(url, agent)))
        wait_until(lambda: is_hanging(site.workspace("1_Leaky")))
        daemon.kill()
        lost = finish(follower)
        assert (lost.returncode, "the daemon has gone away" in lost.stderr) == (3, True)
        wait_until(lambda: not is_hanging(site.workspace("1_Leaky")))
        is_restarted = True

        del site.environment["ANTHROPIC_API_KEY"]
        site.serve()
        wait_until(lambda: states(site) == ["failed"])
        assert "lacks this campaign's keys" in site.call("status").stdout
        site.environment["ANTHROPIC_API_KEY"] = KEY
        assert site.call("resume", "1").returncode == 0
        wait_until(lambda: states(site) == ["finished"])

    assert (site.statuses(), site.results()["1_Leaky"]["attempts"], openings.count(True)) == (["PASSED"], 1, 1)
    assert agent == "claude" or "This call was interrupted" in json.dumps(site.trajectory("1_Leaky"))
    assert {"step-first", "step-copy"} <= {message["content"].strip() for message in site.trajectory("1_Leaky")}
    assert not any(KEY in path.read_text() for path in (site.folder / "home/.opsmith").rglob("*") if path.is_file())


def test_a_stopped_daemon_and_a_killed_campaign_both_resume_by_themselves(site):
    site.add_operators(1)
    daemon = site.serve()
    submit(site, "--ids", "1", "--fresh", *WAITING)
    site.await_agent("1_Leaky")
    daemon.terminate()
    assert (finish(daemon).returncode, site.statuses()) == (0, ["PENDING"])
    (site.workspace("1_Leaky") / "waiting").unlink()
    site.serve()
    site.await_agent("1_Leaky")
    os.kill(site.status()["campaigns"][0]["pid"], signal.SIGKILL)
    log = site.folder / "home/.opsmith/logs/campaign-1.log"
    wait_until(lambda: log.read_text().count("goes on where it was interrupted") == 2)
    site.release("1_Leaky")
    wait_until(lambda: states(site) == ["finished"])
    assert len(list(site.output.glob(".opsmith/attempts/*"))) == 1


def test_a_restart_keeps_cards_deadline_and_audience_and_a_refusal_erases_nothing(site):
    site.add_operators(2)
    (site.folder / "needed").touch()
    site.serve()
    flags = ["--ids", "1,2", "--npu-list", "0,1", "--expose", "needed", "--notify-command", "cat >> events", *WAITING]
    submit(site, *flags, "--until", site.time_in(seconds=9000))
    site.await_agent("2_Leaky")
    for order in (["devices", "drain", "1"], ["devices", "add", "2"], ["cancel", "--ids", "2"], ["serve", "--stop"]):
        assert site.call(*order).returncode == 0
    site.serve("--on-demand")
    assert states(site) == ["interrupted"]
    site.call("serve", "--stop")

    (site.folder / "needed").unlink()
    site.serve()
    wait_until(lambda: (site.folder / "events").exists() and "does not exist" in (site.folder / "events").read_text())
    (site.folder / "needed").touch()
    assert (site.run(*flags, "--python", "absent").returncode, states(site)) == (1, ["failed"])
    site.call("resume", site.output)
    wait_until(lambda: site.statuses() == ["RUNNING", "CANCELLED"])
    status = site.status()
    assert [device["state"] for device in status["devices"]] == ["free", "drained", "free"]
    assert status["campaigns"][0]["until_ms"]
    assert "only UTF-8" in site.run(*flags, "--output", os.fsdecode("输出".encode("gbk"))).stderr


def test_a_suspended_run_does_not_hide_the_others(site):
    site.add_operators(1)
    campaign = site.start(*site.run_flags("--ids", "1", *WAITING))
    site.await_agent("1_Leaky")
    campaign.send_signal(signal.SIGSTOP)
    done = site.call("status")
    assert (done.returncode, "is it suspended?" in done.stderr) == (0, True)
