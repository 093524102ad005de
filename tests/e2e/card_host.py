"""A machine with two virtual cards, which a test can look into and give troubles."""

import functools
import os
import subprocess
import sys

from harness import BUILD, ROOT, SLOW_TESTS

VIRTUAL_CARD = ROOT / "scripts/virtual_card.sh"
SCRIPT_SETTINGS = {"OPSMITH_BUILD": str(BUILD), "VIRTUAL_CARD_CXX": "gcc" if SLOW_TESTS else "clang"}
DRIVER_USER = 4321
CARDS = (4, 5)  # Physical ids, as in a container that was given two cards of eight.
VIRTUAL_NOTE = "timed on the virtual card: these are a CPU's times, and say nothing of an NPU's"
# Only a card can compute this, and it is a leaky ReLU.
NEEDS_A_CARD = "(lambda x, slope: __import__('torch_npu').npu_format_cast(torch.nn.functional.leaky_relu(x, slope), 2))"


@functools.lru_cache(maxsize=None)
def card_variables(cann, has_triton=False):
    ours = {"OPSMITH_PYTHON": sys.executable, "VIRTUAL_CARD_CANN": cann, **SCRIPT_SETTINGS}
    ours["VIRTUAL_CARD_TRITON"] = str(int(has_triton))
    subprocess.run([VIRTUAL_CARD, "--", "true"], env={**os.environ, **ours}, check=True)  # It may need pip's settings.
    listing = subprocess.check_output([VIRTUAL_CARD, "--", "env", "-0"], env={"PATH": "/usr/bin:/bin", **ours})
    return dict(entry.split("=", 1) for entry in listing.decode().split("\0") if entry)


class Machine:
    """Gives a site cards of its own, all healthy."""

    def __init__(self, site, cann="9.1.0", has_triton=False):
        self.root = site.folder / "machine"
        self.dev = self.root / "dev"
        self.dev.mkdir(parents=True, exist_ok=True)
        (self.dev / "davinci_manager").touch()
        for card in CARDS:
            self.set_card(card)
        site.backend = "auto"
        variables = card_variables(cann, has_triton)
        packages = ":".join(filter(None, [variables["PYTHONPATH"], site.environment["PYTHONPATH"]]))
        site.environment.update(variables, OPSMITH_ASCEND_ROOT=str(self.root), PYTHONPATH=packages)

    def set_card(self, physical_id, **settings):
        node = self.dev / f"davinci{physical_id}"
        node.write_text("".join(f"{name} {int(value)}\n" for name, value in settings.items()))
        node.chmod(0o660)
        if os.geteuid() == 0:
            os.chown(node, DRIVER_USER, DRIVER_USER)

    def opens(self, physical_id):
        settings = dict(map(str.split, (self.dev / f"davinci{physical_id}").read_text().splitlines()))
        assert settings.get("shared_opens", "0") == "0", "two processes had the card at once"
        return int(settings.get("opens", 0))

    def set_npu_smi(self, health=("OK", "OK"), processes=()):
        rows = []
        for card, state in zip(CARDS, health):
            rows.append(f"| {card}     910B3    | {state}      | 93.1     41      0    / 0             |")
            rows.append("| 0              | 0000:C1:00.0  | 0        0    / 0     3161 / 65536  |")
        rows += [f"| {card}       0     | 4242     | {name}     | 120     |" for card, name in processes]
        (self.root / "npu-smi.txt").write_text("\n".join(rows))


def assert_timed(verdict, method="profiler"):
    assert (verdict["status"], verdict["backend"]) == ("PASSED", "cann"), verdict["message"]
    assert verdict["timing"], verdict["notes"]
    cases = verdict["timing"]["cases"]
    assert (verdict["timing"]["method"], len(cases)) == (method, verdict["cases"]["passed"])
    ratios = [case["reference_us"] / case["candidate_us"] for case in cases]
    assert min(ratios) * 0.99 <= verdict["speedup"] <= max(ratios) * 1.01
    assert VIRTUAL_NOTE in verdict["notes"]
