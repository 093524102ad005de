"""The sandbox that users get inside containers, where bubblewrap is refused."""

import ctypes
import json
import signal
import socket
from pathlib import Path

import pytest
from container import enter, has_landlock, refuse_landlock
from harness import COPY_THE_EXAMPLE, HANG, KEY, finish, is_hanging, needs_other_uids, wait_until
from messages_server import Reply, serve

pytestmark = needs_other_uids


@pytest.fixture
def container(site):
    """As root on an old kernel, with bubblewrap refused."""
    return enter(site)


def test_an_agent_reads_no_key_and_changes_no_reference_or_store(container):
    operator = container.add_operator("1_Leaky")
    container.add_operator("2_Leaky")
    store = container.output / ".opsmith"
    settings = container.folder / "home/.claude/settings.json"
    settings.parent.mkdir()
    settings.write_text(json.dumps({"env": {"ANTHROPIC_API_KEY": KEY}}))

    with socket.create_server(("127.0.0.1", 0)) as service:
        actions = {
            "settings": f"cat '{settings}'",
            "daemon": f"grep -qs {KEY} /proc/$(cat '{container.folder}/daemon.pid')/environ",
            "reference": f"echo >> '{operator}'",
            "store": f"head -c1 '{store}/state.db' || head -c1 '{store}/recording.db' || touch '{store}/x'",
            "other attempt": f"ls '{store}/attempts/1_Leaky.1/workspace'",
            "other result": f"cat '{container.output}/1_Leaky/verdict.json'",
            "network": f"exec 3<>/dev/tcp/127.0.0.1/{service.getsockname()[1]}",
            "own workspace": "touch mine",
        }
        script = "".join(f"({action}) >/dev/null 2>&1 && echo 'reached {name}'\n" for name, action in actions.items())

        def model(request):
            command = f"{script}{COPY_THE_EXAMPLE}; id -u; opsmith try"
            return Reply(calls=[("Bash", {"command": command})]) if request.turn == 0 else Reply("Done.")

        with serve(model) as url:
            flags = ["--ids", "1,2", *container.model_flags(url, "claude")]
            assert f"run chmod o-r '{settings}'" in container.run(*flags).stderr
            settings.chmod(0o600)
            for profile in (container.folder / "home/.bashrc", container.folder / "home/.config/opsmith/env"):
                profile.parent.mkdir(parents=True, exist_ok=True)
                profile.write_text(f"export ANTHROPIC_AUTH_TOKEN={KEY}")
                assert f"run chmod o-r '{profile}'" in container.run(*flags).stderr
                profile.chmod(0o600)
            campaign = container.start(*container.run_flags(*flags))
            (container.folder / "daemon.pid").write_text(str(campaign.pid))
            done = finish(campaign)

    assert container.statuses() == ["PASSED"] * 2, done.stdout + done.stderr
    assert "Sandbox: process, because bwrap does not work here" in done.stdout
    assert "No permissions to create new namespace" in done.stdout
    assert "not protected: without Landlock" in done.stderr
    assert container.results()["2_Leaky"]["verdict"]["sandbox"] == "process"
    reached, uid, verdict = next(m["content"] for m in container.trajectory("2_Leaky") if m["role"] == "tool").split(
        "\n"
    )[:3]
    assert (reached, verdict) == ("reached own workspace", "PASSED (backend: emulator)")
    assert int(uid) >= 61000


def test_the_candidate_cannot_read_the_expected_outputs(container):
    look = """import os, sys
        assert not os.access(sys.argv[1] + "/..", os.R_OK)  # The reference's folder is there, under a random name.
        return result"""
    candidate = container.candidate([("model_new_ascendc.py", "return result", look)])
    assert container.judge(container.add_operator("1_Leaky"), candidate)["status"] == "PASSED"


def test_no_agent_outlives_the_daemon(container):
    container.add_operators(1)
    campaign = container.start(*container.run_flags("--ids", "1", "--agent-command", HANG))
    wait_until(lambda: is_hanging(container.workspace("1_Leaky")))
    campaign.send_signal(signal.SIGKILL)
    finish(campaign)
    wait_until(lambda: not is_hanging(container.workspace("1_Leaky")))


def test_bwrap_when_asked_for_is_never_swapped_for_less(container):
    container.add_operators(1)
    done = container.run("--ids", "1", "--sandbox", "bwrap", "--agent-command", "true")
    assert (done.returncode, container.output.exists()) == (1, False)
    assert "No permissions to create new namespace" in done.stderr


def test_an_ordinary_user_on_an_old_kernel_must_ask_for_the_open_jail_which_leaves_no_survivor(container):
    def as_an_ordinary_user():
        new_user_namespace = 0x10000000
        assert ctypes.CDLL(None).unshare(new_user_namespace) == 0
        for name, setting in (("setgroups", "deny"), ("uid_map", "1000 0 1"), ("gid_map", "1000 0 1")):
            Path("/proc/self", name).write_text(setting)
        refuse_landlock()

    container.popen_options["preexec_fn"] = as_an_ordinary_user
    container.add_operators(1)
    leave_a_process = (
        "(setsid flock lock sh -c 'touch hanging; sleep 3000' &); until [ -e hanging ]; do sleep 0.1; done"
    )
    flags = ["--ids", "1", "--agent-command", f"id -u > uid; {leave_a_process}; {COPY_THE_EXAMPLE}"]
    refused = container.run(*flags)
    assert (refused.returncode, container.output.exists()) == (1, False)
    assert "give --sandbox process" in refused.stderr
    done = container.run(*flags, "--sandbox", "process")
    assert container.statuses() == ["PASSED"], done.stdout + done.stderr
    assert "not protected: with neither root nor Landlock, a jail can read and change all" in done.stderr
    assert (container.workspace("1_Leaky") / "uid").read_text() == "1000\n"
    assert not is_hanging(container.workspace("1_Leaky"))


def test_landlock_closes_even_what_every_user_may_read(site):
    if not has_landlock():
        pytest.skip("this kernel has no Landlock")
    operator = site.add_operator("1_Leaky")
    site.environment["OPERATOR"] = str(operator)
    agent = f'cat "$OPERATOR" || {COPY_THE_EXAMPLE}'
    done = site.run("--ids", "1", "--sandbox", "process", "--pass-env", "OPERATOR", "--agent-command", agent)
    assert (site.statuses(), done.stderr) == (["PASSED"], "")
