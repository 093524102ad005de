"""Imports PyTorch once, and forks a candidate's worker from that state each time that it is asked to.

It never sees a candidate. It serves another only if the last left no process, file or setting behind.
"""

from __future__ import annotations

import contextlib
import ctypes
import gc
import os
import resource
import signal
import sys
import tempfile
from pathlib import Path
from typing import Any, BinaryIO, NoReturn

from .candidate import Candidate
from .channel import Channel

PR_SET_DUMPABLE = 4
PR_SET_CHILD_SUBREAPER = 36
MOST_OUTPUT_BYTES = 2**14
LIMITS = sorted({value for name, value in vars(resource).items() if name.startswith("RLIMIT_")})


def prctl(option: int, value: int) -> None:
    if ctypes.CDLL(None, use_errno=True).prctl(option, value, 0, 0, 0) != 0:
        raise OSError(ctypes.get_errno(), "prctl")


def listing_of(root: str) -> list[Any]:
    """Other file systems below it are read-only, or the home."""
    device, listing = os.stat(root).st_dev, []
    for folder, below, files in os.walk(root):
        listing.append((folder, os.stat(folder).st_mode, sorted(below + files)))
        below[:] = [name for name in below if os.lstat(os.path.join(folder, name)).st_dev == device]
    return listing


def what_a_worker_could_leave(home: str) -> list[Any]:
    """The judge empties the home itself."""
    state: list[Any] = [os.stat(home).st_mode, os.sched_getaffinity(0), os.sched_getscheduler(0), os.nice(0)]
    state += map(resource.getrlimit, LIMITS)
    state.append(listing_of(os.environ["TMPDIR"]))
    if os.getppid() == 1:  # Without namespaces, these are the machine's, and open to every jail in any case.
        state += map(listing_of, filter(os.path.isdir, ("/dev", "/dev/shm", "/dev/mqueue")))
        state += [len(path.read_bytes()) for path in sorted(Path("/proc/sysvipc").glob("*"))]
    with contextlib.suppress(OSError):  # Not every file system has them.
        state.append(os.listxattr(home))
    return state


def become_a_worker(control: Channel, channel: BinaryIO, output: int) -> NoReturn:
    control.close()
    prctl(PR_SET_DUMPABLE, 1)
    for stream in (1, 2):
        os.dup2(output, stream)
    os.environ["OPSMITH_CHANNEL"] = str(os.dup(channel.fileno()))
    channel.close()
    Candidate().serve()


def end_as_it_did(status: int, output: bytes) -> NoReturn:
    """The judge then sees what it would of a jail whose own command had ended so."""
    os.write(2, output)
    if os.WIFSIGNALED(status):
        signal.signal(os.WTERMSIG(status), signal.SIG_DFL)
        os.kill(os.getpid(), os.WTERMSIG(status))
    os._exit(os.WEXITSTATUS(status))


def run_one_worker(control: Channel, channel: BinaryIO, home: str) -> dict[str, Any]:
    with tempfile.TemporaryFile(dir=home) as printed:
        before = what_a_worker_could_leave(home)
        worker = os.fork()
        if worker == 0:
            become_a_worker(control, channel, printed.fileno())
        _, status, usage = os.wait4(worker, 0)
        output = os.pread(printed.fileno(), MOST_OUTPUT_BYTES, 0)
    if os.WIFSIGNALED(status) and os.WTERMSIG(status) == signal.SIGKILL:
        return {"killed_holding_kib": usage.ru_maxrss}
    if status != 0:
        end_as_it_did(status, output)
    channel.close()
    with contextlib.suppress(ChildProcessError):
        while True:
            os.wait()
    for mark in Path("/dev/shm").glob(f"__KMP_REGISTERED_LIB_{worker}_{os.getuid()}"):  # LLVM's OpenMP leaves it.
        mark.unlink()
    return {"output": output.decode(errors="replace"), "is_clean": what_a_worker_could_leave(home) == before}


def main() -> NoReturn:
    control = Channel()
    prctl(PR_SET_DUMPABLE, 0)  # A worker has the same user, and must not reach this process's memory.
    prctl(PR_SET_CHILD_SUBREAPER, 1)
    gc.freeze()
    while True:
        _, channel = control.receive()
        assert channel
        with channel:
            control.answer(run_one_worker(control, channel, sys.argv[1]))


if __name__ == "__main__":
    main()
