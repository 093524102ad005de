"""What an agent can do in its jail to find a fault."""

import json

import pytest


@pytest.mark.parametrize("sandbox", ["bwrap", "process"])
def test_an_agent_reads_the_cases_that_ship_and_none_of_the_users(site, sandbox):
    site.add_operators(1)
    own = ["--title", "t", "--cause", "c", "--fix", "f", "--keyword", "k"]
    assert site.call("cases", "new", "private-001", *own).returncode == 0
    config = site.folder / "opsmith.toml"
    config.write_text('checks = "benchmark"')
    agent = """opsmith cases list > listed; opsmith cases show fault-ub-capacity --source wrong > shown
        echo 'errorStr: VEC instruction error: the ub address out of bounds.' | opsmith diagnose --json > diagnosed
        opsmith try --json > tried; opsmith try --case x 2> refused"""
    done = site.run("--ids", 1, "--rounds", 1, "--sandbox", sandbox, "--config", config, "--agent-command", agent)
    left = {file.name: file.read_text() for file in site.workspace("1_Leaky").iterdir()}
    assert "fault-ub-capacity" in left["listed"], done.stdout
    assert "private-001" not in left["listed"]
    assert "InitBuffer" in left["shown"]
    diagnosed, tried = json.loads(left["diagnosed"]), json.loads(left["tried"])
    assert (diagnosed["cases"][0]["id"], bool(diagnosed["summary"])) == ("fault-ub-capacity", True)
    assert (tried["status"], tried["checks"]) == ("NO_CANDIDATE", "benchmark")
    assert "--case" in left["refused"]
