"""Sets up a machine with two cards and a CANN toolkit, all stand-ins on top of the emulator."""

import json
import os
import shutil

from harness import BUILD, ROOT

SOURCES = ROOT / "tests/e2e/stand_in"
EMULATOR = BUILD / "lib/opsmith/emulator"
SYSTEM = BUILD / "stand-in"
DRIVER_USER = 4321
CARDS = (4, 5)  # Physical ids, as in a container that was given two cards of eight.


def install_toolkit():
    """Call it once the emulator has judged something, since it borrows what that built."""
    shutil.rmtree(SYSTEM, ignore_errors=True)
    parent = SYSTEM / "usr/local/Ascend/ascend-toolkit"
    root = parent / "8.5.0"
    packages = root / "python/site-packages"
    shutil.copytree(SOURCES / "torch_npu", packages / "torch_npu")
    (packages / "torch_npu-0.dist-info").mkdir()
    (packages / "torch_npu-0.dist-info/METADATA").write_text("Name: torch_npu\nVersion: 0\n")
    (packages / "torch_npu-0.dist-info/entry_points.txt").write_text(
        "[torch.backends]\ntorch_npu = torch_npu:autoload\n"
    )
    shutil.copytree(EMULATOR / "python/torch_npu", packages / "emulated_npu")
    for folder in ("bin", "lib64", "tools/tikcpp/ascendc_kernel_cmake", "python/site-packages/torch_npu/lib"):
        (root / folder).mkdir(parents=True)
    (parent / "latest").symlink_to("8.5.0")
    (root / "include").symlink_to(EMULATOR / "include")
    for script in (SOURCES / "bin").iterdir():
        shutil.copy(script, root / "bin" / script.stem)
    shutil.copy(BUILD / "tests/stand_in_translate", root / "bin/translate")
    shutil.copy(SOURCES / "ascendc.cmake", root / "tools/tikcpp/ascendc_kernel_cmake")

    def latest(pattern):
        return max(BUILD.glob(f"cache/pytorch/*/{pattern}"), key=lambda path: path.parent.stat().st_mtime)

    shutil.copy(latest("torch.pch"), root)
    shutil.copy(latest("_opsmith_npu*"), packages)
    for library in (EMULATOR / "lib64").iterdir():
        (root / "lib64" / library.name).symlink_to(library)
    for library in (
        "lib64/libtiling_api",
        "lib64/libregister",
        "lib64/libplatform",
        packages / "torch_npu/lib/libtorch_npu",
    ):
        (root / f"{library}.so").symlink_to(EMULATOR / "libopsmith_emulator.so")

    (parent / "set_env.sh").write_text(f"""
export ASCEND_HOME_PATH='{parent}/latest' STAND_IN_DEV='{SYSTEM}/dev'
export PATH=$ASCEND_HOME_PATH/bin:$PATH PYTHONPATH=$ASCEND_HOME_PATH/python/site-packages:$PYTHONPATH
export LD_LIBRARY_PATH=$ASCEND_HOME_PATH/lib64:'{EMULATOR}':$LD_LIBRARY_PATH
""")
    (SYSTEM / "bin").mkdir()
    (root / "bin/npu-smi").rename(SYSTEM / "bin/npu-smi")
    (SYSTEM / "bin/g++").symlink_to(root / "bin/g++")
    shutil.copy(BUILD / "tests/libacl_rt.so", root / "lib64")
    (SYSTEM / "dev").mkdir()
    (SYSTEM / "dev/davinci_manager").touch()


def set_card(physical_id, **state):
    node = SYSTEM / f"dev/davinci{physical_id}"
    node.write_text(json.dumps({"opens": 0, **state}))
    node.chmod(0o660)
    if os.geteuid() == 0:
        os.chown(node, DRIVER_USER, DRIVER_USER)


def opens(physical_id):
    return json.loads((SYSTEM / f"dev/davinci{physical_id}").read_text())["opens"]


def set_npu_smi(health=("OK", "OK"), processes=()):
    rows = []
    for card, state in zip(CARDS, health):
        rows.append(f"| {card}     910B3    | {state}      | 93.1     41      0    / 0             |")
        rows.append("| 0              | 0000:C1:00.0  | 0        0    / 0     3161 / 65536  |")
    rows += [f"| {card}       0     | 4242     | {name}     | 120     |" for card, name in processes]
    (SYSTEM / "npu-smi.txt").write_text("\n".join(rows))


def move_in(site):
    """Gives a site the machine, with healthy cards."""
    for card in CARDS:
        set_card(card)
    set_npu_smi()
    site.backend = "auto"
    site.environment.update(OPSMITH_ASCEND_ROOT=str(SYSTEM), PATH=f"{SYSTEM}/bin:/usr/bin:/bin")
