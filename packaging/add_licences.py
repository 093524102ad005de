"""Adds to an installed tree the licence and version of each library that it carries, or that is compiled in."""

from __future__ import annotations

import argparse
import re
import shutil
import subprocess
import sys
from pathlib import Path

PREFACE = """\
opsmith is built with these libraries, and the tarball carries some in lib/opsmith/runtime, where you may replace them.
All are Debian's builds, unchanged. `apt-get source SOURCE=VERSION`, or Debian's snapshot archive, gives their source.
PACKAGE.txt has its licence, and common/ the licences that those files cite as /usr/share/common-licenses.

PACKAGE SOURCE VERSION
"""


def query(root: Path, *arguments: str) -> str:
    command = ["dpkg-query", f"--admindir={root}/var/lib/dpkg", *arguments]
    answer = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False)
    if answer.returncode != 0:
        sys.exit(f"cannot tell a library's licence: no Debian package in {root} accounts for it")
    return answer.stdout


def owners(root: Path, *patterns: str) -> set[str]:
    return {line.split(": ")[0] for line in query(root, "--search", *patterns).splitlines()}


def add_licence(root: Path, package: str, folder: Path) -> None:
    name = package.split(":")[0]
    text = (root / "usr/share/doc" / name / "copyright").read_bytes()
    (folder / f"{name}.txt").write_bytes(text)
    for cited in re.findall(rb"/usr/share/common-licenses/([\w.+-]*\w)", text):
        common = Path("/usr/share/common-licenses") / cited.decode()
        if common.exists():
            shutil.copy(common, folder / "common")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--root", type=Path, required=True)
    parser.add_argument("--triplet", required=True)
    parser.add_argument("--oldest-host", default="", help="The sysroot whose libseccomp is in the keeper")
    parser.add_argument("prefix", type=Path)
    given = parser.parse_args()

    carried = [f"*/{given.triplet}/{path.name}" for path in given.prefix.glob("lib/opsmith/runtime/lib*")]
    packages = owners(given.root, "/usr/include/boost/version.hpp", *carried)
    packages.update(Path(__file__).with_name("libraries.txt").read_text().split())
    sources = [(given.root, packages)]
    if given.oldest_host:
        sources = [(given.root, packages - {"libseccomp-dev"}), (Path(given.oldest_host), {"libseccomp-dev"})]

    folder = given.prefix / "share/doc/opsmith/licences"
    (folder / "common").mkdir(parents=True, exist_ok=True)
    listing = PREFACE
    for root, names in sources:
        listing += query(root, "--show", "--showformat=${Package} ${source:Package} ${source:Version}\n", *names)
        for name in names:
            add_licence(root, name, folder)
    (folder / "README").write_text(listing)


if __name__ == "__main__":
    main()
