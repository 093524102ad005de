"""Seeded campaigns of random agents, kills, outages and cancels. The model is scripted."""

import contextlib
import itertools
import json
import random
import re
import signal
import sqlite3
import subprocess
import tempfile
from pathlib import Path

import pytest
from harness import COPY_THE_EXAMPLE, LEAKY_RELU, assert_well_formed, finish, slow, wait_until
from messages_server import Reply, serve

WRITE, TRY, STALL = COPY_THE_EXAMPLE, "opsmith try", "sleep 1000"
BREAK = "rm -f model_new_ascendc.py"
# Each agent's commands in a round. It repeats one that was interrupted. After them, it gives up.
AGENTS = {
    "passes": [WRITE],
    "mends": [f"{WRITE}; {BREAK}", WRITE],
    "breaks": [WRITE, TRY, BREAK],
    "breaks at once": [f"{WRITE}; {TRY}; {BREAK}"],
    "breaks and stalls": [f"{WRITE}; {TRY}", f"{BREAK}; {STALL}"],
    "stalls after its work": [WRITE, STALL],
    "stalls in its work": [f"{WRITE}; {STALL}"],
    "stalls": [STALL],
    "gives up": [],
}
WITHOUT_A_SAMPLE = {"breaks at once", "stalls in its work"}
FAILING = {"stalls", "gives up"}


class Night:
    def __init__(self, site, seed, operators, samples):
        self.site, self.dice = site, random.Random(seed)
        site.add_operators(operators)
        kinds = self.dice.sample(sorted(AGENTS), operators)
        self.agents = {f"{number}_Leaky": kind for number, kind in enumerate(kinds, 1)}
        self.flags = ["--ids", "all", "--jobs", "2", "--rounds", "1", "--stall-timeout", "2", "--samples", samples]
        self.requests = 0
        self.outages = {self.dice.randrange(4 * operators * samples) for _ in range(operators)}
        self.evaluated = []

    def model(self, request):
        self.requests += 1
        if self.requests in self.outages:
            return Reply("overloaded", status=529) if self.requests % 2 else Reply("cut short", stream_fault="cut")
        commands = AGENTS[self.agents[re.search(r"the operator (\w+)", request.user_text)[1]]]
        step = request.turn - json.dumps(request.body["messages"]).count("This call was interrupted")
        if step >= len(commands):
            return Reply("Giving up." if not commands or BREAK in commands[-1] else "Done.")
        return Reply(calls=[("Bash", {"command": commands[step]})])

    def run(self, url, mishap):
        """Returns whether it ended in good order."""
        site, until = self.site, self.requests + self.dice.randint(2, 5)
        campaign = site.start(*site.run_flags(*self.flags, *site.model_flags(url)))
        wait_until(lambda: campaign.poll() is not None or not mishap or self.requests >= until)
        if mishap == "cancel":
            site.call("cancel", site.output, self.dice.choice(sorted(self.agents)))
        if mishap:
            campaign.send_signal(signal.SIGKILL if mishap == "kill" else signal.SIGINT)
        done = finish(campaign)
        assert done.returncode == 0 or mishap, done.stdout + done.stderr
        return done.returncode != -signal.SIGKILL

    def assert_ends_in_a_passing_kernel(self, name, messages):
        """Plays the sample's commands again."""
        assert_well_formed(messages)
        assert "Giving up." not in json.dumps(messages)
        calls = [call["function"]["arguments"] for message in messages for call in message.get("tool_calls", [])]
        commands = [json.loads(arguments)["command"].replace(WRITE, 'cp -r "$0"/* .') for arguments in calls]
        folder = Path(tempfile.mkdtemp(dir=self.site.folder))
        script = "\n".join(["opsmith() { :; }; sleep() { :; }", *commands])
        subprocess.run(["/bin/bash", "-c", script, LEAKY_RELU], cwd=folder, env={"PATH": "/usr/bin:/bin"}, check=True)
        files = {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}
        if files not in self.evaluated:
            assert self.site.judge(self.site.benchmark / f"level1/{name}.py", folder)["status"] == "PASSED"
            self.evaluated.append(files)

    def check_samples(self):
        """Returns the operators of those that were exported, and of those in agent_dataset/."""
        site, folder = self.site, self.site.folder / "set"
        done = site.call("export", site.output, "--format", "agent_dataset", "--include-scripted", "--to", folder)
        assert done.returncode == 0 or "nothing to export" in done.stderr, done.stderr
        found = []
        for place, source in ((folder, folder), (site.output / "agent_dataset", site.output)):
            files = sorted(place.glob("level_1/*.json"))
            assert not files or site.call("check", source).returncode == 0
            found.append(sorted((re.match(r"\d+_Leaky", file.name)[0], file.read_text()) for file in files))
        for name, text in itertools.chain(*found):
            self.assert_ends_in_a_passing_kernel(name, json.loads(text)["messages"])
        return found

    def check_reports(self, is_in_order):
        """After a kill, the files may lag behind the store, but claim no more."""
        site = self.site
        with contextlib.closing(sqlite3.connect(site.output / ".opsmith/state.db")) as state:
            query = "SELECT s.operator FROM sample s JOIN attempt a ON a.id = result WHERE status = 'PASSED'"
            stored = {name for (name,) in state.execute(query)}
        status = site.status(site.output)
        passed = {row["name"] for row in status["operators"] if row["status"] == "PASSED"}
        assert passed <= stored
        assert status["summary"]["passed"] == len(passed)
        assert bool(passed) == (status["summary"]["pass_at_k"].get("1", 0) > 0)
        for name in passed:
            assert json.loads((site.output / name / "verdict.json").read_text())["status"] == "PASSED"
        if is_in_order:
            assert passed == stored
            assert [row["status"] for row in status["operators"]] == site.statuses()
            assert set(re.findall(r"(\w+)\.py \| ✅", (site.output / "batch_report.md").read_text())) == passed
            assert (site.output / "final_batch_report.md").read_text().count("| 成功 |") == len(passed)
        return passed


@pytest.mark.parametrize(
    ("seed", "operators", "samples", "mishaps"),
    [(23, 3, 1, 2), *(pytest.param(seed, 5, 1 + seed % 2, 6, marks=slow) for seed in range(100, 108))],
)
def test_whatever_happens_every_sample_is_right_and_all_reports_agree(site, seed, operators, samples, mishaps):
    night = Night(site, seed, operators, samples)
    with serve(night.model) as url:
        for mishap in ["kill", *night.dice.choices(["kill", "cancel", "interrupt"], k=mishaps - 1), None]:
            is_in_order = night.run(url, mishap)
            exported, published = night.check_samples()
            passed = night.check_reports(is_in_order)
            assert exported == published or not is_in_order
    assert passed == {name for name, kind in night.agents.items() if kind not in FAILING}
    sampled = {name for name in passed if night.agents[name] not in WITHOUT_A_SAMPLE}
    assert [name for name, _ in exported] == sorted([*sampled] * samples)
