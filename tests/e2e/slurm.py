"""A real Slurm of two nodes, on this machine."""

import contextlib
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
from harness import ROOT


class Cluster:
    def __init__(self, folder, process):
        self.folder = folder
        self.process = process

    def admit(self, site):
        site.environment["PATH"] = f"{self.folder}/bin:{site.environment['PATH']}"

    def call(self, command, *arguments):
        return subprocess.check_output([self.folder / "bin" / command, *arguments], text=True)

    def order(self, text):
        print(text, file=self.process.stdin, flush=True)

    def jobs(self):
        """The states of opsmith's, apart from those that Slurm is clearing away."""
        rows = [line.split() for line in self.call("squeue", "--noheader", "--format=%j %T").splitlines()]
        return sorted(state for name, state in rows if name.startswith("opsmith-") and state != "COMPLETING")

    @contextlib.contextmanager
    def strangers_job(self, *options):
        command = [self.folder / "bin/srun", "--chdir=/", *options, "sh", "-c", "echo started; exec cat"]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as job:
            assert job.stdout.readline() == "started\n"
            yield


@contextlib.contextmanager
def new_cluster(**variables):
    if (
        os.geteuid() != 0
        or subprocess.run(["unshare", "--net", "--pid", "--fork", "--mount-proc", "true"]).returncode != 0
    ):
        pytest.skip("Slurm needs root, and namespaces")
    folder = Path(tempfile.mkdtemp(prefix="opsmith-slurm-"))
    script = [ROOT / "scripts/slurm_cluster.sh", folder]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(script, env={"PATH": "/usr/bin:/bin", **variables}, **pipes) as process:
        assert process.stdout.readline().startswith("export PATH=")
        yield Cluster(folder, process)
    shutil.rmtree(folder)
