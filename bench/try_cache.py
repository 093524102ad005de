"""Has eight agents on level 1 call `opsmith try` at once, twice, and looks at what the cache of references does.

Usage: try_cache.py BENCHMARK, where that is NPUKernelBench's folder. The candidate fits
none of them, which does not change what is cached. The target is that no second try computes a reference again.
"""

from __future__ import annotations

import subprocess
import sys
import tempfile
import time
from pathlib import Path

from campaigns import BUILD, ROOT

IDS = (3, 5, 8, 10, 11, 12, 13, 14)
AGENT = """cp -r {candidate}/* .
for turn in 1 2; do
  opsmith try > said-$turn; touch done-$turn
  until [ -e go-$turn ]; do sleep 0.2; done
done"""


def await_turn(campaign: subprocess.Popen[bytes], output: Path, turn: int) -> list[Path]:
    """Returns the workspaces, once every agent has had its feedback."""
    while len(marks := list(output.glob(f".opsmith/attempts/*/workspace/done-{turn}"))) < len(IDS):
        assert campaign.poll() is None, "the campaign ended early"
        time.sleep(0.2)
    return [mark.parent for mark in marks]


def cached_files(references: Path) -> dict[tuple[Path, int], int]:
    """Their sizes, by path and time of writing."""
    files = [path for path in references.glob("[!.]*/**/*") if path.is_file()]
    return {(path, path.stat().st_mtime_ns): path.stat().st_size for path in files}


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        home = Path(name)
        home.chmod(0o755)
        output, references = home / "out", home / ".cache/opsmith/references"
        candidate = ROOT / "examples/solutions/2_Silu"
        flags = ["--benchmark-dir", Path(sys.argv[1]).resolve(), "--level", 1, "--ids", ",".join(map(str, IDS))]
        flags += ["--output", output, "--backend", "emulator", "--jobs", len(IDS), "--stall-timeout", 0]
        flags += ["--expose", candidate, "--agent-command", AGENT.format(candidate=candidate)]
        environment = {"PATH": "/usr/bin:/bin", "HOME": name, "OPSMITH_PYTHON": sys.executable}
        command = [str(word) for word in (BUILD / "opsmith", "run", *flags)]
        campaign = subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL)
        try:
            workspaces = await_turn(campaign, output, 1)
            first = cached_files(references)
            for workspace in workspaces:
                (workspace / "go-1").touch()
            await_turn(campaign, output, 2)
            second = cached_files(references)
            for workspace in workspaces:
                print(f"{workspace.parent.name:28}{(workspace / 'said-2').read_text().split()[0]}")
        finally:
            campaign.terminate()
            campaign.wait()
    print(f"The first tries cached {len(first)} files, of {sum(first.values()) / 2**30:.2f} GiB")
    print(
        f"The second tries evicted {len(first.keys() - second.keys())}, and wrote {len(second.keys() - first.keys())}"
    )


if __name__ == "__main__":
    main()
