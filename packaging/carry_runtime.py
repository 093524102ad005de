"""Gives an installed tree its own loader and libraries, in lib/opsmith/runtime, so that it runs on other systems."""

from __future__ import annotations

import argparse
import re
import shutil
import subprocess
import sys
from pathlib import Path

# A host's NSS modules, such as sssd's, need these, and the host's own copies do not fit another glibc.
PARTS_OF_GLIBC = ["libdl.so.2", "libnss_compat.so.2", "libpthread.so.0", "libresolv.so.2", "librt.so.1", "libutil.so.1"]


def read_elf(path: Path, pattern: str) -> list[str]:
    """By readelf and not by ldd, which cannot follow another architecture's program."""
    command = ["readelf", "--dynamic", "--program-headers", str(path)]
    return re.findall(pattern, subprocess.check_output(command, text=True, env={"PATH": "/usr/bin:/bin"}))


def find(name: str, folders: list[Path]) -> Path:
    for folder in folders:
        if (folder / name).exists():
            return folder / name
    sys.exit(f"{name} is in none of {', '.join(map(str, folders))}; the tarball is made on Debian")


def libraries_of(program: Path, folders: list[Path]) -> dict[str, Path]:
    found = {name: find(name, folders) for name in PARTS_OF_GLIBC}
    waiting = [program, *found.values()]
    while waiting:
        for name in read_elf(waiting.pop(), r"Shared library: \[(.+)\]"):
            if name not in found:
                found[name] = find(name, folders)
                waiting.append(found[name])
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for flag in ("--root", "--triplet", "--program", "--launcher"):
        parser.add_argument(flag, type=Path, required=True)
    parser.add_argument("prefix", type=Path)
    given = parser.parse_args()
    folders = [given.root / "usr/lib" / given.triplet, given.root / "lib" / given.triplet]

    runtime = given.prefix / "lib/opsmith/runtime"
    shutil.rmtree(runtime, ignore_errors=True)
    runtime.mkdir()
    loader = Path(read_elf(given.program, r"interpreter: (.+)\]")[0]).name
    libraries = libraries_of(given.program, folders)
    shutil.copy(libraries.pop(loader), runtime / "opsmith")
    for name, library in libraries.items():
        shutil.copy(library, runtime / name)
    shutil.copy(given.program, runtime / "opsmith.bin")
    shutil.copy(given.launcher, given.prefix / "lib/opsmith/bin/opsmith")


if __name__ == "__main__":
    main()
