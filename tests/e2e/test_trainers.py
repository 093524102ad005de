"""opsmith-rl, as pip installs it, in the real trainers and against a real daemon. Opt-in: scripts/test_trainers.sh."""

import json
import math
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import reward_daemon
from conftest import new_site
from harness import BUILD, EXAMPLES, ROOT
from reward_daemon import ANSWERS, BROKEN, LEAKY, RIGHT, UNBUILT, WRONG
from rewards import KERNEL
from test_manual import free_port

TRAINERS = Path(os.environ.get("OPSMITH_TRAINERS", ""))
pytestmark = pytest.mark.skipif("OPSMITH_TRAINERS" not in os.environ, reason="scripts/test_trainers.sh runs it")

PAGE = (ROOT / "docs/rl.md").read_text()
# From the worst to the best, and then one that the daemon cannot score.
GROUP = {"answers": [*ANSWERS.values(), ANSWERS["PASSED"]], "operators": [LEAKY] * len(ANSWERS) + [BROKEN]}


def pip_install(requirement, folder):
    subprocess.run([sys.executable, "-m", "pip", "install", "-q", "--target", folder, requirement], check=True)
    return folder


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    return pip_install(ROOT / "python", tmp_path_factory.mktemp("package"))


@pytest.fixture(scope="module")
def served():
    with new_site() as site:
        reward_daemon.start(site)
        yield site


def run_in(trainer, site, package, *command, **variables):
    # The model hub's and the network's settings, and no key.
    wanted = ("HF_HUB_", "HF_ENDPOINT", "SSL_CERT", "REQUESTS_CA", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY")
    environment = {name: value for name, value in os.environ.items() if name.upper().startswith(wanted)}
    environment.update(site.environment, HF_HUB_CACHE=str(TRAINERS / "hub"), PYTHONPATH=str(package), **variables)
    environment["OMP_NUM_THREADS"] = "1"  # The judge needs a core too.
    environment["PATH"] = f"{TRAINERS / trainer}/bin:{package}/bin:{BUILD}:/usr/bin:/bin"
    done = subprocess.run(command, env=environment, cwd=site.folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr[-4000:]
    return done.stdout


def trial(name, site, package, task, **variables):
    (site.folder / "task.json").write_text(json.dumps(task))
    script = Path(__file__).with_name("train_with.py")
    run_in(name.partition("_")[0], site, package, "python", script, name, "task.json", **variables)
    result = json.loads((site.folder / "result.json").read_text())
    print(name, result["rewards"], result["advantages"])
    return result


def assert_in_order_with_the_unscored_at_zero(result):
    *scored, unscored = result["advantages"]
    assert result["rewards"][:2] == pytest.approx([0, 0.1])
    assert scored[0] < scored[1] < scored[2] < scored[3]
    assert (sum(scored), unscored) == pytest.approx((0, 0), abs=1e-4)


def test_it_installs_alone_from_a_git_url(tmp_path):
    folder = pip_install(f"git+file://{ROOT}#subdirectory=python", tmp_path)
    assert [path.name.partition("-")[0] for path in folder.glob("*.dist-info")] == ["opsmith_rl"]
    assert (folder / "opsmith_rl/py.typed").exists()
    command = [sys.executable, "-S", "-m", "opsmith_rl", "swift-plugin"]
    plugin = Path(subprocess.check_output(command, env={"PYTHONPATH": str(folder)}, text=True).strip())
    assert (plugin.exists(), folder in plugin.parents) == (True, True)


def test_the_manual_leads_to_a_grpo_step_of_a_real_model(site, package):
    (site.folder / "examples").symlink_to(EXAMPLES)
    (site.folder / "grpo.py").write_text(re.search(r"Save this as `grpo.py`:\s+```python\n(.*?)```", PAGE, re.S)[1])
    steps = re.findall(r"^\$ (.*)", PAGE.partition("## Rewards for each trainer")[0], re.M)
    script = "\n".join(step for step in steps if not re.search(r"setup\.sh|venv|pip install", step))
    printed = run_in("trl", site, package, "bash", "-ec", script.replace("8080", free_port()))
    print(printed)
    logged = {name: float(value) for name, value in re.findall(r"'([\w/]+)': '?(-?[\d.]+)", printed)}
    assert (logged["opsmith/unscored"], logged["opsmith/passed"], logged["rewards/opsmith/mean"]) == (0, 0, 0)
    assert json.loads((site.folder / "grpo/checkpoint-1/trainer_state.json").read_text())["global_step"] == 1


def test_trl_gives_scripted_completions_advantages_in_the_ladders_order(served, package):
    result = trial("trl_reward", served, package, GROUP)
    assert_in_order_with_the_unscored_at_zero(result)
    assert (math.isnan(result["rewards"][-1]), result["has_learnt"]) == (True, True)


def test_trl_runs_episodes_in_the_environment(served, package):
    turns = [["I cannot.", UNBUILT, WRONG, UNBUILT], ["Sorry.", "Done.", {KERNEL: RIGHT[KERNEL]}], ["Mended."]]
    result = trial("trl_environment", served, package, {"turns": turns})
    assert result["rewards"][:2] == pytest.approx([0, 0.1])
    assert result["advantages"][0] < result["advantages"][1] < result["advantages"][2] < result["advantages"][3]
    assert re.search("COMPILE_ERROR.*Leak.*PASSED.*Mended", str(result["completions"][3]), re.S)
    assert result["has_learnt"]


def test_verl_loads_the_prompts_the_reward_and_the_estimator_with_the_manuals_settings(served, package):
    run_in("verl", served, package, "opsmith-rl", "prompts", "--format", "verl", "--to", "prompts.jsonl")
    section = PAGE.partition("### verl")[2].partition("### ")[0]
    settings = re.findall(r"\+?(?:data|reward|algorithm)\.[\w.]+=[^\s`]+", section)
    modules = re.search(r"VERL_USE_EXTERNAL_MODULES=([\w.]+)", section)[1]
    result = trial("verl", served, package, {**GROUP, "settings": settings}, VERL_USE_EXTERNAL_MODULES=modules)
    assert_in_order_with_the_unscored_at_zero(result)


def test_swift_loads_the_prompts_and_the_plugin(served, package):
    run_in("swift", served, package, "opsmith-rl", "prompts", "--format", "swift", "--to", "prompts.jsonl")
    plugin = run_in("swift", served, package, "opsmith-rl", "swift-plugin").strip()
    assert_in_order_with_the_unscored_at_zero(trial("swift", served, package, {**GROUP, "plugin": plugin}))
