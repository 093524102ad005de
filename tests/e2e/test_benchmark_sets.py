"""Checkouts of other benchmarks, of which each test writes a small one of its own."""

import re

import pytest
from harness import LEAKY_RELU_OPERATOR


def write(root, *names, source=LEAKY_RELU_OPERATOR):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(source)
    return root


def plan(site, *flags):
    return site.call("run", *flags, "--output", site.output, "--backend", "emulator", "--dry-run")


def planned(site, *flags):
    done = plan(site, *flags)
    assert done.returncode == 0, done.stderr
    return re.findall(r"Would run (\S+)", done.stdout)


@pytest.fixture
def categories(tmp_path):
    tasks = ("activation/tanh", "activation/elu", "loss/_shared", "loss/hinge", "other_level1/7_abs", "pool/max")
    write(tmp_path / "checkout", "dataset.py", "utils/helper.py", source="")
    return write(tmp_path / "checkout", *(f"reference/{name}.py" for name in tasks))


@pytest.fixture
def flat(tmp_path):
    tasks = ("level1_0_Abs", "level1_10_Pad", "level1_2_Add", "level2_0_Norm")
    write(tmp_path / "checkout", *(f"CANN_Ops/src/cannops_{name}.py" for name in tasks))
    return write(tmp_path / "checkout", *(f"Other/{part}/other_level1_0_Cat.py" for part in ("src", "src_simple")))


@pytest.mark.parametrize(
    ("flags", "names"),
    [
        ("--level all --ids all", ["elu", "tanh", "hinge", "max", "7_abs"]),
        ("--level 1-3 --ids all", ["elu", "tanh", "hinge", "max"]),
        ("--level Pool,activation --ids 1", ["elu", "max"]),
        ("--level activation --range 2-9", ["tanh"]),
        ("--level other_level1 --ids 7", ["7_abs"]),
        ("--ops hinge,ELU", ["elu", "hinge"]),
    ],
)
def test_categories_are_levels(site, categories, flags, names):
    assert planned(site, "--benchmark-dir", categories, *flags.split()) == names


def test_a_checkout_or_a_part_of_it_may_be_named(site, categories):
    assert planned(site, categories / "reference/activation") == ["elu", "tanh"]
    assert planned(site, categories) == ["elu", "tanh", "hinge", "max", "7_abs"]
    assert planned(site, "--benchmark-dir", categories / "reference", "--ops", "max") == ["max"]
    unknown = plan(site, "--benchmark-dir", categories, "--level", "los", "--ids", "1").stderr
    assert "choose from activation, loss, pool, other_level1" in unknown
    assert "is a level itself" in plan(site, "--benchmark-dir", categories / "reference/loss", "--ops", "hinge").stderr


def test_a_flat_benchmark_has_levels_and_ids_from_zero(site, flat):
    def names(folder, flags):
        return [name.split("_", 1)[1] for name in planned(site, "--benchmark-dir", folder, *flags.split())]

    assert names(flat, "--level 1 --range 0-2") == ["level1_0_Abs", "level1_2_Add"]
    assert names(flat / "CANN_Ops", "--level all --ids 0") == ["level1_0_Abs", "level2_0_Norm"]
    assert names(flat / "CANN_Ops/src", "--ops norm,Pad") == ["level1_10_Pad", "level2_0_Norm"]
    assert names(flat / "Other", "--level 1 --ids all") == ["level1_0_Cat"]


def test_a_file_that_cannot_be_listed_is_named_and_the_rest_run(site, tmp_path):
    root = write(tmp_path / "checkout/benchmarks/Set", "level1/1_Good.py", "level1/nameless.py")
    (root / "level1/2_Lost.py").symlink_to("nowhere.py")
    done = plan(site, "--benchmark-dir", root, "--level", "1", "--ids", "all")
    assert re.findall(r"Would run (\S+)", done.stdout) == ["1_Good"]
    assert "2_Lost.py is left out: it is a link that leads to no file" in done.stderr
    assert "nameless.py is left out: its name has no id" in done.stderr
    assert f"such as {root}" in plan(site, "--benchmark-dir", tmp_path / "checkout", "--ops", "Good").stderr
