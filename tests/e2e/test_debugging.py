"""What an agent can do in its jail to find a fault."""

import json

import pytest
from harness import COPY_THE_EXAMPLE

# Eight shapes, of which the fourth and the eighth are held out.
LENGTHS = (8, 16, 24, 32, 40, 48, 56, 64)
OPERATOR = """
import json, os, torch
class Model(torch.nn.Module):
    def forward(self, x, slope):
        return torch.nn.functional.leaky_relu(x, slope)
def get_input_groups():
    lines = open(os.path.join(os.path.dirname(__file__), "1_Leaky.json"))
    return [[torch.randn(json.loads(line)["inputs"][0]["shape"]), 0.1] for line in lines]
"""
DEBUGGING_AGENT = f"""
if [ $OPSMITH_ROUND = 2 ]; then echo "$OPSMITH_PROMPT" > retry; rm model_new_ascendc.py; exit; fi
{COPY_THE_EXAMPLE}; cp ~/.claude/CLAUDE.md instructions
sed -i 's/AscendC::LeakyRelu(/AscendC::printf("kernel says hello\\\\n"); AscendC::DumpTensor(values, 7, 2); &/' \
    kernel/leaky_relu.cpp
sed -i 's/^class ModelNew/print("loading says hello")\\n&/' model_new_ascendc.py
sed -i 's/^        return /        print("Python says", len(x))\\n&/' model_new_ascendc.py
opsmith try --case 6 > one; opsmith try --case 4 2> held_out; echo $? >> held_out
sed -i 's/^        return /        len(x) == 48 and __import__("os").abort()\\n&/' model_new_ascendc.py
opsmith try --json > crashed; true
"""


def left_by_the_agent(site):
    return {file.name: file.read_text() for file in site.workspace("1_Leaky").iterdir() if file.is_file()}


def test_an_agent_sees_its_prints_and_runs_one_case_but_none_that_is_held_out(site):
    lines = [json.dumps({"inputs": [{"shape": [length]}]}) for length in LENGTHS]
    site.add_operator("1_Leaky", OPERATOR).with_suffix(".json").write_text("\n".join(lines))
    done = site.run("--ids", 1, "--rounds", 2, "--checks", "benchmark", "--agent-command", DEBUGGING_AGENT)
    assert site.statuses() == ["CRASH"], done.stdout  # The version that passed one case is no best try.
    left = left_by_the_agent(site)
    assert "are, in order, cases 1-3, 5-7." in left["instructions"]
    assert left["one"].startswith("PASSED")
    for words in ("only case 6 was run", "loading says", "Python says 48", "kernel says", "DumpTensor desc=7, float: "):
        assert words in left["one"]
    assert "says 8" not in left["one"]
    assert ("case 4" in left["held_out"], left["held_out"][-2:]) == (True, "1\n")

    crashed = json.loads(left["crashed"])
    assert (crashed["status"], crashed["failures"][0]["case"]) == ("CRASH", 6)
    assert "Python says 48" in {each["case"]: each["message"] for each in crashed["printed"]}[6]
    assert "case 6 is entry 5" in left["retry"]
    assert ("says" in left["retry"], "DumpTensor" in left["retry"]) == (False, False)


@pytest.mark.parametrize(("sandbox", "has_daemon"), [("bwrap", False), ("process", True)])
def test_an_agent_reads_the_cases_that_ship_and_is_tried_under_the_sites_checks(site, sandbox, has_daemon):
    site.add_operators(1)
    own = ["--title", "t", "--cause", "c", "--fix", "f", "--keyword", "k"]
    assert site.call("cases", "new", "private-001", *own).returncode == 0
    site.checks = []
    config = site.folder / "opsmith.toml"
    config.write_text('checks = "thorough"' if has_daemon else 'checks = "benchmark"')
    if has_daemon:
        site.serve("--checks", "benchmark")
    agent = """opsmith cases list > listed; opsmith cases show fault-ub-capacity --source wrong > shown
        echo 'errorStr: VEC instruction error: the ub address out of bounds.' | opsmith diagnose --json > diagnosed
        opsmith try --json > tried; opsmith try --case x 2> refused"""
    done = site.run("--ids", 1, "--rounds", 1, "--sandbox", sandbox, "--config", config, "--agent-command", agent)
    left = left_by_the_agent(site)
    assert "fault-ub-capacity" in left["listed"], done.stdout
    assert "private-001" not in left["listed"]
    assert "InitBuffer" in left["shown"]
    diagnosed, tried = json.loads(left["diagnosed"]), json.loads(left["tried"])
    assert (diagnosed["cases"][0]["id"], bool(diagnosed["summary"])) == ("fault-ub-capacity", True)
    assert (tried["status"], tried["checks"]) == ("NO_CANDIDATE", "benchmark")
    assert "--case" in left["refused"]
