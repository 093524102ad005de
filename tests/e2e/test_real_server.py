"""Real conversations with llama.cpp's server and a model far too small to pass. See scripts/test_real_server.sh."""

import contextlib
import json
import os
import socket
import sqlite3
import subprocess
import urllib.request
from pathlib import Path

import pytest
from harness import KEY, ROOT, wait_until

LLAMA = Path(os.environ.get("OPSMITH_LLAMA", ""))
pytestmark = pytest.mark.skipif("OPSMITH_LLAMA" not in os.environ, reason="opt-in: scripts/test_real_server.sh")


class LlamaServer:
    def __init__(self, port):
        self.url = f"http://127.0.0.1:{port}"

    def get(self, route):
        request = urllib.request.Request(self.url + route, headers={"authorization": f"Bearer {KEY}"})
        with contextlib.suppress(OSError):
            return urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request).read().decode()

    def counter(self, name):
        return next(float(line.split()[1]) for line in self.get("/metrics").splitlines() if line.startswith(name))


@contextlib.contextmanager
def llama_server(site, context_tokens):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [LLAMA / "bin/llama-server", "-m", LLAMA / "model.gguf", "--host", "127.0.0.1", "--port", str(port)]
    command += f"-c {context_tokens} -np 1 -t 1 --seed 1 --jinja --metrics --api-key {KEY}".split()
    with open(site.folder / "llama.log", "w") as log:
        process = subprocess.Popen(
            command, env={"HOME": str(site.folder), "OMP_NUM_THREADS": "1"}, stdout=log, stderr=log
        )
    try:
        server = LlamaServer(port)
        wait_until(lambda: process.poll() is not None or server.get("/health"))
        assert process.poll() is None, (site.folder / "llama.log").read_text()
        yield server
    finally:
        process.terminate()
        process.wait()


def converse(site, context_tokens, rounds, *flags):
    """Checks that the run was clean and that the server's own count agrees, and returns the recorded exchanges."""
    site.add_operators(1)
    site.environment.update(OPENAI_API_KEY=KEY, CLAUDE_CODE_MAX_OUTPUT_TOKENS="40")
    with llama_server(site, context_tokens) as server:
        model = ["--model", "SmolLM2-135M-Instruct", "--base-url", server.url]
        done = site.run("--ids", "1", "--rounds", rounds, *model, *flags)
        generated = server.counter("llamacpp:tokens_predicted_total")
    print(done.stdout)
    row = site.results()["1_Leaky"]
    assert (done.returncode, done.stderr, row["rounds"]) == (0, "", rounds)
    assert row["status"] not in ("PASSED", "INFRA_ERROR")
    assert (row["spend"]["output_tokens"], row["spend"]["estimated"]) == (generated, False)
    assert not any(KEY.encode() in path.read_bytes() for path in site.output.rglob("*") if path.is_file())
    with contextlib.closing(sqlite3.connect(site.output / ".opsmith/recording.db")) as recording:
        exchanges = recording.execute("SELECT reply != 0, message_count, error, protocol FROM exchange").fetchall()
    assert sum(answered for answered, *_ in exchanges) == row["spend"]["turns"] >= rounds
    assert {protocol for *_, protocol in exchanges} == {"openai"}
    print(json.dumps(row["spend"]), *exchanges, sep="\n")
    return exchanges


@pytest.mark.parametrize("mode", [["--text-mode"], []], ids=["text", "tools"])
def test_a_real_conversation_fails_cleanly_and_is_recorded_whole(site, mode):
    exchanges = converse(site, 8192, 2, "--agent", "openai", *mode)
    assert [(answered, count) for answered, count, *_ in exchanges] == [(1, 2 * n + 1) for n in range(len(exchanges))]


def test_a_real_full_context_is_compacted(site):
    (site.folder / "profile").mkdir()
    brief = (ROOT / "agents/profiles/text/CLAUDE.md").read_text().partition("The judge also")[0]
    (site.folder / "profile/CLAUDE.md").write_text(brief)
    exchanges = converse(site, 768, 2, "--agent", "openai", "--text-mode", "--profile", "profile")
    assert any("context size" in error for _, _, error, _ in exchanges)
    assert exchanges[-1][0]
