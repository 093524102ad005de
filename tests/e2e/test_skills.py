"""The skill packs, the profiles that take them, and their way into Claude Code and the built-in loop."""

import json
import re

import pytest
from harness import BUILD, ROOT
from messages_server import Reply, serve

PACKS = BUILD / "lib/opsmith/skills/packs"
OPERATOR = """
import torch

class Model(torch.nn.Module):
    def forward(self, {}):
        return {}

def get_input_groups():
    return [{}]
"""
EACH = "for t in (torch.float32, torch.float16, torch.bfloat16) for r, c in "
EXAMPLES = {
    "ascendc-tiling/example": (
        "x, bias",
        "x + bias",
        f"[torch.randn(r, c).to(t), torch.randn(c).to(t)] {EACH} ((1, 1), (1001, 37), (45, 13001))",
    ),
    "ascendc-reduction/example": (
        "x",
        "x.softmax(-1)",
        f"[(torch.randn(r, c) * 4).to(t)] {EACH} ((45, 37), (3, 20001))",
    ),
    "ascendc-indexing/example": (
        "scores, items",
        "items.gather(-1, (order := scores.argsort(dim=-1, descending=True, stable=True))), order",
        f"[torch.randn(r, c).to(t), torch.randn(r, c).to(t)] {EACH} ((45, 37), (3, 2047))",
    ),
    "ascendc-matmul/example": (
        "x, weight, bias",
        "torch.nn.functional.linear(x, weight, bias).relu()",
        "[torch.randn(m, k).half(), torch.randn(n, k).half(), torch.randn(n).half()]"
        " for m, n, k in ((1, 7, 5), (131, 259, 67), (3, 5000, 32))",
    ),
    "ascendc-matmul/example-basic": (
        "x, weight",
        "x @ weight.T",
        "[torch.randn(m, k).half(), torch.randn(n, k).half()]"
        " for m, n, k in ((1, 7, 5), (131, 259, 400), (3, 5000, 32))",
    ),
}
JUDGED_ELSEWHERE = {"ascendc-kernel/example", "ascendc-rtc/example"}  # They are what most other tests submit.


@pytest.mark.parametrize(
    "name", sorted({str(path.relative_to(PACKS)) for path in PACKS.glob("ascendc-*/example*")} - JUDGED_ELSEWHERE)
)
def test_each_example_passes(site, name):
    verdict = site.judge(site.add_operator("1_Example", OPERATOR.format(*EXAMPLES[name])), PACKS / name)
    assert verdict["status"] == "PASSED", verdict["message"]
    assert (verdict["cases"]["skipped"], verdict["hazards"]) == (0, [])
    assert [note for note in verdict["notes"] if "kernel/" in note] == []


def test_all_that_skills_rules_and_cases_name_exists(site):
    cases = json.loads(site.call("cases", "list", "--json").stdout)
    known = {path.name for path in PACKS.iterdir()} | {case["id"] for case in cases}
    topics = {case["topic"] for case in cases}
    texts = [path.read_text() for path in [*ROOT.glob("skills/**/*.md"), *ROOT.glob("agents/profiles/**/*.md")]]
    named = re.findall(
        r"`((?:ascendc|triton(?!-ascend)|aclgraph|diagnose|graph|capture|replay|static)-[a-z-]+)`", "".join(texts)
    )
    named += re.findall(r"skill: ([\w-]+)", (ROOT / "skills/knowledge/rules.yaml").read_text())
    named += re.findall(r"\b(?:ascendc|aclgraph)-[a-z-]+", " ".join(case["fix"] for case in cases))
    assert len(named) > 80
    assert set(named) - known == set()
    assert set(re.findall(r"--topic ([a-z][\w/-]+)", "".join(texts))) <= topics
    for pack in PACKS.iterdir():
        assert re.match(
            rf"---\nname: {pack.name}\ndescription: [^:\n]{{40,1024}}\n---\n", (pack / "SKILL.md").read_text()
        )


@pytest.mark.parametrize("agent", ["claude", "anthropic"])
def test_installed_skills_and_sub_agents_load(site, agent):
    profile = site.folder / "my profile"
    assert site.call("skills", "install", "--to", profile).returncode == 0
    site.call("skills", "new", "my-notes", "--to", profile, "--description", 'Notes: "mine"')
    (profile / "CLAUDE.md").write_text("Be brief.")
    (profile / "agents/old.md").write_text("---\nname: old\ndescription: Old\ntools:\n  write: true\n---\nWrite.")
    requests = []

    def model(request):
        requests.append(request)
        if "Find the cause" in request.user_text:
            return Reply("No match.")
        calls = [("Skill", {"skill": "diagnose-router"})]
        if agent == "claude":
            calls += [("Agent", {"description": "Look", "prompt": "Find the cause", "subagent_type": "diagnostician"})]
        return Reply(calls=calls) if request.turn == 0 else Reply("Done.")

    site.add_operators(1)
    with serve(model) as url:
        done = site.run("--ids", 1, "--rounds", 1, "--profile", profile, *site.model_flags(url, agent))
    assert re.findall(r"(\S+\.md) (gives its tools as a map|will not be loaded)", done.stderr) == [
        ("profile/agents/old.md", "gives its tools as a map")
    ]
    first, last = (json.dumps(request.body) for request in (requests[0], requests[-1]))
    assert [name for name in ["my-notes", *(pack.name for pack in PACKS.iterdir())] if name not in first] == []
    assert "# Routing a failure" in last
    if agent == "claude":
        [delegated] = [request.body for request in requests if "Find the cause" in request.user_text]
        assert "You diagnose failures" in json.dumps(delegated["system"])
        assert {"Bash", "Read", "Skill"} <= {tool["name"] for tool in delegated["tools"]}
        assert "case-keeper" in first


def test_install_and_uninstall_spare_what_is_the_users(site):
    skills = site.folder / "home/.claude/skills"
    (skills / "ascendc-api").mkdir(parents=True)
    (skills / "ascendc-api/SKILL.md").write_text("mine")
    assert "Kept your own skills/ascendc-api" in site.call("skills", "install").stdout
    (skills / "ascendc-rtc/notes.md").write_text("added")
    assert "Kept your own skills/ascendc-rtc" in site.call("skills", "install").stdout
    assert "Kept skills/ascendc-rtc" in site.call("skills", "uninstall").stdout
    assert sorted(path.name for path in skills.iterdir()) == ["ascendc-api", "ascendc-rtc"]
    assert list((skills.parent / "agents").iterdir()) == []
    assert (skills / "ascendc-api/SKILL.md").read_text() == "mine"
    site.call("skills", "install", "--force")
    assert "API sheet" in (skills / "ascendc-api/SKILL.md").read_text()

    (skills.parent / "opsmith-skills.json").write_text('{"../victim": ""}')
    assert "is damaged" in site.call("skills", "uninstall").stderr
    assert "cannot name a skill" in site.call("skills", "new", "../up").stderr
    assert "exists already" in site.call("skills", "new", "ascendc-api").stderr
