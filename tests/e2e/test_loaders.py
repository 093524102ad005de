"""The real loaders take every row of an export, with its reasoning. Opt-in: scripts/test_loaders.sh."""

import json
import os
import subprocess
from pathlib import Path

import pytest
from test_export import campaign, earlier, export, rows_of  # noqa: F401

LOADERS = Path(os.environ.get("OPSMITH_LOADERS", ""))
pytestmark = pytest.mark.skipif("OPSMITH_LOADERS" not in os.environ, reason="scripts/test_loaders.sh runs it")

MODELS_WORDS = [
    *(f"{word} thought" for word in ("First", "Second", "Third", "Last", "Left", "Right")),
    *("Copy.", "Looking.", "All is well.", "Finished.", "Done now.", "echo after", "general-purpose", "/none", "算子"),
]
OTHERS_WORDS = ["Claude Agent SDK", "Go on.", "File does not exist", "COMPILE_ERROR"]


def load(site, loader, folder):
    python = LOADERS / (loader if loader in ("llama_factory", "swift") else "others") / "bin/python"
    # The model hub's and the network's settings, and no key.
    wanted = ("HF_HUB_", "HF_ENDPOINT", "SSL_CERT", "REQUESTS_CA", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY")
    environment = {name: value for name, value in os.environ.items() if name.upper().startswith(wanted)}
    environment.update(PATH="/usr/bin:/bin", HOME=site.environment["HOME"], HF_HUB_CACHE=str(LOADERS / "hub"))
    command = [python, Path(__file__).with_name("load_with.py"), loader, folder, "loaded.json"]
    done = subprocess.run(command, env=environment, cwd=site.folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-4000:]
    texts = json.loads((site.folder / "loaded.json").read_text())
    assert len(texts) == len(rows_of(folder / "manifest.jsonl"))
    return texts


@pytest.mark.parametrize(
    ("loader", "name"),
    [("llama_factory", "sharegpt"), ("swift", "swift"), ("datasets", "trl"), ("datasets", "shards"), ("atif", "atif")],
)
def test_trajectories(site, earlier, campaign, loader, name):  # noqa: F811
    flags = ["--verdict", "any", "--include-scripted", "--augment", "1"]
    texts = load(site, loader, export(site, earlier.output, campaign.output, "--format", name, *flags))
    learnt = "\n".join(texts)
    assert len(texts) == 10
    assert [words for words in MODELS_WORDS if learnt.count(words) < 2] == []
    assert [words for words in OTHERS_WORDS if words in learnt] == []
    assert "null" not in learnt  # As where each call has every tool's arguments.


@pytest.mark.parametrize(
    ("loader", "name"), [("llama_factory", "ascendc"), ("swift", "ascendc"), ("llama_factory", "preference")]
)
def test_kernels(site, campaign, loader, name):  # noqa: F811
    for text in load(site, loader, export(site, campaign.output, "--format", name, "--include-scripted")):
        assert ("__aicore__" in text, "COMPILE_ERROR" in text) == (True, False)
