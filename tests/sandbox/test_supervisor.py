"""The keeper's supervision of a jail that has the user's own uid. Landlock is refused, so it can hide no gap."""

import os
import socket
import subprocess
import sys
from pathlib import Path

from tests.e2e.container import refuse_landlock

KEEPER = (
    Path(os.environ.get("OPSMITH_BUILD", Path(__file__).resolve().parents[2] / "build")) / "lib/opsmith/opsmith-keeper"
)
PRELUDE = """
import ctypes, os, signal, socket, subprocess, sys
other = int(sys.argv[1])
def call(result):
    if result < 0:
        raise OSError
def connect(name):
    client = socket.socket(socket.AF_UNIX)
    client.setblocking(False)
    client.connect(name)
    assert not os.get_blocking(client.fileno()) and not client.get_inheritable()
    client.send(b"hello")
def listen(name):
    server = socket.socket(socket.AF_UNIX)
    server.bind(name)
    server.listen()
    return server
def end_child(send):
    child = subprocess.Popen(["sleep", "60"], start_new_session=True)
    send(child.pid, signal.SIGTERM)
    assert child.wait() == -signal.SIGTERM
for line in sys.argv[2:]:
    try:
        exec(line)
        print(line)
    except OSError:
        pass
"""


def what_works(folder, lines, *flags):
    """Runs each line in a jail that owns `own`, beside a file, two sockets and a process that are not its own."""
    (folder / "own").mkdir()
    (folder / "file").touch(0o600)
    (folder / "own/link").symlink_to(folder / "file")
    (folder / "own/socket link").symlink_to(folder / "private")
    servers = {
        name: socket.socket(socket.AF_UNIX) for name in (f"{folder}/gateway", f"{folder}/private", f"\0{folder}")
    }
    for name, server in servers.items():
        server.bind(name)
        server.listen()
    ours, theirs = socket.socketpair()
    other = subprocess.Popen(["sleep", "60"], start_new_session=True)
    with ours, theirs:
        command = [KEEPER, "--own-folder", folder / "own", "--own-socket", folder / "gateway", *flags, "--"]
        command += [sys.executable, "-S", "-c", PRELUDE, str(other.pid), *lines]
        options = {"cwd": folder / "own", "preexec_fn": refuse_landlock, "start_new_session": True}
        done = subprocess.run(command, stdin=theirs, text=True, capture_output=True, timeout=60, **options)
    is_alive = other.poll() is None
    other.kill()
    other.wait()
    for server in servers.values():
        server.close()
    assert (done.stderr, is_alive, (folder / "file").stat().st_mode & 0o777) == ("", True, 0o600)
    return done.stdout.splitlines()


def test_a_jail_reaches_its_own_files_sockets_and_processes_and_no_others(tmp_path):
    allowed = [
        "open('a', 'w').close(); os.chmod('a', 0o700); assert os.access('a', os.X_OK)",
        "os.chmod(os.open('a', os.O_RDONLY), 0o640); assert os.stat('a').st_mode & 0o777 == 0o640",
        "os.chmod('own/a', 0o600, dir_fd=os.open('..', os.O_RDONLY))",
        "call(ctypes.CDLL(None).lchmod(b'a', 0o644))",
        "subprocess.run('cp -p a b && sed -i s/a/b/ b && install b c && tar c c | tar xo', shell=True, check=True)",
        "connect('../gateway')",
        "server = listen('mine'); connect('mine'); assert server.accept()[0].recv(9) == b'hello'",
        "server = listen('\\0' + os.getcwd()); connect('\\0' + os.getcwd())",
        "end_child(os.kill)",
        "end_child(os.killpg)",
        "signal.signal(10, lambda *_: None); signal.raise_signal(10); os.kill(0, 10)",
    ]
    refused = [
        "os.chmod('../file', 0o666)",
        "os.chmod('link', 0o666)",
        "os.chmod(os.open('../file', os.O_RDONLY), 0o666)",
        "call(ctypes.CDLL(None).syscall(452, -100, b'../file', 0o666, 0))",
        "os.chown('../file', -1, os.getgid())",
        "os.setxattr('../file', 'user.a', b'b')",
        "connect('../private')",
        "connect('socket link')",
        "connect('\\0' + os.path.dirname(os.getcwd()))",
        "socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)",
        "socket.socketpair(type=socket.SOCK_DGRAM)",
        "os.kill(other, signal.SIGTERM)",
        "os.killpg(other, signal.SIGTERM)",
        "call(ctypes.CDLL(None).tgkill(other, other, signal.SIGTERM))",
        "libc = ctypes.CDLL(None); call(libc.syscall(424, libc.syscall(434, other, 0), 15, None, 0))",
        "os.kill(os.getppid(), signal.SIGKILL)",
    ]
    assert what_works(tmp_path, refused + allowed) == allowed


def test_a_jail_with_a_card_is_kept_from_the_users_own_sockets(tmp_path):
    allowed = ["connect('../gateway')", "socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)"]
    assert what_works(tmp_path, ["connect('../private')", *allowed], "--own-device", tmp_path / "absent") == allowed
