"""Homes, caches and output folders on NFS, whose rules a preloaded library plays."""

import json
import subprocess
import sys
from pathlib import Path

from harness import COPY_THE_EXAMPLE
from messages_server import Reply, serve


def write_and_die(database, script):
    code = "import os, sqlite3, sys; c = sqlite3.connect(sys.argv[1]); c.executescript(sys.argv[2]); os._exit(0)"
    subprocess.run([sys.executable, "-c", code, database, script], check=True)


def test_an_output_folder_from_a_local_disk_opens_whole_and_goes_on(site):
    shim = site.folder / "nfs_rules.so"
    subprocess.run(["cc", "-shared", "-fPIC", Path(__file__).with_name("nfs_rules.c"), "-o", shim, "-ldl"], check=True)
    site.add_operators(2)
    state = site.output / ".opsmith/state.db"

    def model(request):
        return Reply(calls=[("Bash", {"command": COPY_THE_EXAMPLE})]) if request.turn == 0 else Reply("Done.")

    def exported_levels():
        done = site.call("export", site.output, "--include-scripted", "--format", "agent_dataset", "--to", "set")
        assert done.returncode == 0, done.stderr
        return sorted(path.parent.name for path in (site.folder / "set").glob("level_*/*_aug00.json"))

    with serve(model) as url:
        site.run("--ids", "1", *site.model_flags(url))
        site.environment["LD_PRELOAD"] = str(shim)
        assert exported_levels() == ["level_1"]
        write_and_die(state, "UPDATE operator SET level = 7")
        log = Path(f"{state}-wal").read_bytes()
        assert (exported_levels(), Path(f"{state}-wal").read_bytes()) == (["level_7"], log)

        site.serve()
        done = site.run("--ids", "2", *site.model_flags(url))
    assert site.statuses() == ["PASSED"] * 2, done.stdout + done.stderr
    assert list(state.parent.glob("*-wal")) == []
    assert state.read_bytes()[18:20] == b"\1\1"  # No write-ahead log.

    spill = "UPDATE operator SET level = 9; CREATE TABLE t AS SELECT zeroblob(9000000)"
    write_and_die(state, f"PRAGMA cache_size = 1; BEGIN; {spill}")
    assert Path(f"{state}-journal").stat().st_size > 0
    assert exported_levels() == ["level_1", "level_7"]
    assert json.loads(site.call("status", site.output, "--json").stdout)["summary"]["passed"] == 2
