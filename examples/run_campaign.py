"""Runs the example campaign: a scripted model, two emulated NPUs, and all else for real.

`opsmith example` starts it, as: run_campaign.py PROGRAM --output DIR [further flags of opsmith run]
"""

from __future__ import annotations

import os
import signal
import site
import subprocess
import sys
import tempfile
from pathlib import Path

from messages_server import serve
from scripted_model import reply_to

HARMLESS_VARIABLES = ["PATH", "TERM", "LANG", "TZ", "PYTHONPATH", "LD_LIBRARY_PATH", "SLURM_CONF"]
HARMLESS_VARIABLES += ["OPSMITH_CACHE", "OPSMITH_STAGING"]


def main() -> int:
    with serve(reply_to) as url, tempfile.TemporaryDirectory() as home:
        # A made-up key and an empty home: no key or setting of the user's can be picked up.
        environment = {"ANTHROPIC_API_KEY": "made-up", "HOME": home, "CLAUDE_CONFIG_DIR": home}
        environment.update(PYTHONUSERBASE=site.getuserbase())
        environment.update({name: os.environ[name] for name in HARMLESS_VARIABLES if name in os.environ})
        command = [sys.argv[1], "run", "--benchmark-dir", str(Path(__file__).resolve().parent / "benchmark")]
        command += ["--level", "1", "--ids", "1-4", "--backend", "emulator"]
        if not any(flag.startswith("--cluster") for flag in sys.argv[2:]):
            command += ["--npu-list", "0,1"]
        command += ["--agent", "anthropic", "--model", "scripted", "--base-url", url, "--python", sys.executable]
        command += ["--fresh", "--strict", "--http", "0", *sys.argv[2:]]
        campaign = subprocess.Popen(command, env=environment)
        for interrupt in (signal.SIGINT, signal.SIGTERM):
            signal.signal(interrupt, lambda number, _frame: campaign.send_signal(number))
        return campaign.wait()


if __name__ == "__main__":
    sys.exit(main())
