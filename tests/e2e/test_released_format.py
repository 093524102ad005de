"""An output folder of format 3 opens, resumes and exports.

format_3/ is what the release with that format left of a scripted campaign with a pass, a failure and an interrupted
attempt: dumps of both databases, and the other files but for report.html, solution.json and the spent workspaces.
"""

import contextlib
import hashlib
import json
import sqlite3
from pathlib import Path

from harness import assert_well_formed
from messages_server import Reply, serve

FIXTURE = Path(__file__).with_name("format_3")
MADE_IN = "/tmp/format-3"


def restore(site):
    site.benchmark, site.output, site.checks = site.folder / "bench", site.folder / "out", []
    for name, text in json.loads((FIXTURE / "files.json").read_text()).items():
        (site.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (site.folder / name).write_text(text)
    for name in ("state", "recording"):
        script = (FIXTURE / f"{name}.sql").read_text().replace(setup_digest(MADE_IN), setup_digest(site.folder))
        with contextlib.closing(sqlite3.connect(site.output / f".opsmith/{name}.db")) as database:
            database.executescript(script)


def setup_digest(folder):
    """An attempt goes on only with the same profile, which is known by its path, and the same layout."""
    setup = f"{folder}/profilepybind".encode()
    return hashlib.sha256(b"%d:%s" % (len(setup), setup)).hexdigest()


def exported(site, name):
    done = site.call("export", site.output, "--format", "agent_dataset", "--include-scripted", "--to", name)
    assert done.returncode == 0, done.stderr
    return {path.name: json.loads(path.read_text())["messages"] for path in (site.folder / name).glob("level_1/*")}


def test_it_opens_resumes_and_exports(site):
    restore(site)
    earlier = site.trajectory("1_Passed")
    store = (site.output / ".opsmith/state.db").read_bytes()
    assert [row["status"] for row in site.status(site.output)["operators"]] == ["PASSED", "COMPILE_ERROR", "PENDING"]
    assert exported(site, "before") == {"1_Passed_aug00.json": earlier}
    assert (site.output / ".opsmith/state.db").read_bytes() == store

    histories = []

    def model(request):
        histories.append(json.dumps(request.body["messages"]))
        copy = 'cat notes; cp -r "$HOME"/.claude/skills/leaky/example/* .'
        return Reply(calls=[("Bash", {"command": copy})]) if len(histories) == 1 else Reply("Done.")

    with serve(model) as url:
        done = site.run("--ids", "1-3", "--rounds", "1", "--profile", "profile", *site.model_flags(url))
    assert (done.returncode, site.statuses()) == (0, ["PASSED", "COMPILE_ERROR", "PASSED"]), done.stdout + done.stderr
    assert ["echo before > notes" in history for history in histories] == [True, True]
    assert [(row["attempts"], row["spend"]["turns"]) for row in site.results().values()] == [(1, 2), (1, 2), (1, 4)]
    assert "#error broken" in site.results()["2_Failed"]["verdict"]["message"]

    samples = exported(site, "after")
    resumed = samples.pop("3_Interrupted_aug00.json")
    assert samples == {"1_Passed_aug00.json": earlier}
    assert_well_formed(resumed)
    assert "echo before > notes" in json.dumps(resumed)
    assert resumed[-2]["content"].strip() == "before"
