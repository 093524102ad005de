"""Measures what the gateway adds to a reply's first byte, and its memory with many streams open at once.

Usage: python3 bench/gateway.py [BUILD]

A real campaign runs, with recording on. Its agent hands over its token and sleeps, and this script asks in its place.
The provider is a mock on loopback that answers at once, and asking that directly is the baseline.
"""

from __future__ import annotations

import argparse
import contextlib
import json
import os
import random
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any, Iterator

from gateway_mock import Mock

ROOT = Path(__file__).resolve().parents[1]
TARGET_MS = 20.0  # A model takes a second or more to begin its reply to a request of this size.
TARGET_MB = 200.0
STREAMS = 256
TURNS = 150  # Claude Code's requests grow from 27 kB to about 480 kB over a conversation of this length.
SOURCE = 'for (int i = 0; i < tiles; ++i) {\n  AscendC::DataCopy(local, global[i], "count"); }\n 算子'


def conversation(seed: int) -> Iterator[bytes]:
    """Each request of one conversation, shaped like Claude Code's."""
    generator = random.Random(seed)

    def text(size: int) -> str:
        return " ".join(generator.choices(SOURCE.split(" "), k=size // 6))

    def tool(name: str) -> dict[str, Any]:
        properties = {f"p{n}": {"type": "string", "description": text(100)} for n in range(4)}
        return {"name": name, "description": text(1500), "input_schema": {"type": "object", "properties": properties}}

    messages: list[dict[str, Any]] = [{"role": "user", "content": [{"type": "text", "text": text(3000)}]}]
    request = {
        "model": "mock",
        "messages": messages,
        "system": [{"type": "text", "text": text(6500)}],
        "tools": [tool(f"Tool{n}") for n in range(8)],
        "max_tokens": 32000,
        "stream": True,
    }
    for turn in range(TURNS):
        marked = messages[-1]["content"][-1]
        marked["cache_control"] = {"type": "ephemeral"}
        yield json.dumps(request, ensure_ascii=False, separators=(",", ":")).encode()
        del marked["cache_control"]
        call = {"type": "tool_use", "id": f"call_{turn}", "name": "Tool0", "input": {"p0": text(700)}}
        result = {"type": "tool_result", "tool_use_id": call["id"], "content": text(1700)}
        messages.append({"role": "assistant", "content": [{"type": "text", "text": text(300)}, call]})
        messages.append({"role": "user", "content": [result]})


class Client:
    def __init__(self, port: int, token: str, route: str = "/v1/messages") -> None:
        self.socket = socket.create_connection(("127.0.0.1", port), timeout=120)
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.head = f"POST {route} HTTP/1.1\r\nhost: bench\r\nx-api-key: {token}\r\n"
        self.received = b""

    def begin(self, body: bytes) -> float:
        """Returns the milliseconds until the first event."""
        request = f"{self.head}content-length: {len(body)}\r\n\r\n".encode() + body
        self.received = b""
        start = time.perf_counter()
        self.socket.sendall(request)
        self.read_until(b"data:")
        return 1000 * (time.perf_counter() - start)

    def finish(self) -> None:
        self.read_until(b"\r\n0\r\n\r\n")
        if b"the end" not in self.received:
            raise SystemExit(f"a reply was not whole: {self.received[-300:]!r}")

    def read_until(self, mark: bytes) -> None:
        while mark not in self.received:
            data = self.socket.recv(65536)
            self.received += data
            if not data or not self.received.startswith(b"HTTP/1.1 200"):
                raise SystemExit(f"a request failed: {self.received[:600]!r}")


@contextlib.contextmanager
def campaign(build: Path, protocol: str, provider_port: int) -> Iterator[tuple[int, int, str]]:
    """Yields the daemon's pid, the gateway's port and a token."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)
        flags = f"""--level 1 --ids 1 --backend emulator --stall-timeout 0 --model mock --protocol {protocol}
                    --base-url http://127.0.0.1:{provider_port} --proxy-port {port}""".split()
        flags += ["--benchmark-dir", f"{ROOT}/examples/benchmark", "--output", f"{folder}/out"]
        flags += ["--agent-command", "echo $OPSMITH_TOKEN > new; mv new token; sleep 3000"]
        environment = {
            "PATH": "/usr/bin:/bin",
            "HOME": folder,
            "OPSMITH_CACHE": os.environ.get("OPSMITH_CACHE", f"{build}/cache"),
            **{name: os.environ[name] for name in ["OPSMITH_PYTHON"] if name in os.environ},
        }
        command = [f"{build}/opsmith", "run", *flags]
        with subprocess.Popen(command, env=environment, cwd=folder, stdout=subprocess.DEVNULL) as daemon:
            try:
                token = Path(folder, "out/.opsmith/attempts/1_ScaledAdd.1/workspace/token")
                while not token.exists():
                    if daemon.poll() is not None:
                        raise SystemExit("the campaign did not start")
                    time.sleep(0.1)
                yield daemon.pid, port, token.read_text().strip()
            finally:
                daemon.terminate()


def peak_megabytes(pid: int) -> float:
    status = Path(f"/proc/{pid}/status").read_text()
    return int(status.split("VmHWM:")[1].split()[0]) * 1024 / 1e6


def measure(build: Path, protocol: str) -> bool:
    with Mock() as mock, campaign(build, protocol, mock.port) as (pid, port, token):
        direct = Client(mock.port, "", "/v1/messages" if protocol == "anthropic" else "/v1/chat/completions")
        relayed = Client(port, token)
        baseline, added = [], []
        for seed in range(2):
            for body in conversation(seed):
                baseline.append(direct.begin(body))
                direct.finish()
                added.append(relayed.begin(body) - baseline[-1])
                relayed.finish()

        idle = peak_megabytes(pid)
        mock.hold()
        middle = list(conversation(0))[TURNS // 2]
        clients = [Client(port, token) for _ in range(STREAMS)]
        for client in clients:
            client.begin(middle)
        mock.release()
        for client in clients:
            client.finish()
        peak = peak_megabytes(pid)

    median = statistics.median(added)
    print(
        f"{protocol} endpoint: first byte {statistics.median(baseline):.2f} ms directly; the gateway adds "
        f"{median:.2f} ms at the median (target {TARGET_MS:g}) and {statistics.quantiles(added, n=20)[-1]:.2f} ms at "
        f"the 95th percentile, over {len(added)} requests of up to {len(body) // 1000} kB\n"
        f"{protocol} endpoint: {STREAMS} streams at once, each asked with {len(middle) // 1000} kB: the daemon peaks "
        f"at {peak:.0f} MB (target {TARGET_MB:g}), from {idle:.0f} MB with one"
    )
    return median < TARGET_MS and peak < TARGET_MB


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("build", nargs="?", type=Path, default=ROOT / "build")
    build = parser.parse_args().build.resolve()
    met = [measure(build, protocol) for protocol in ("anthropic", "openai")]
    sys.exit(0 if all(met) else 1)


if __name__ == "__main__":
    main()
