"""Prints where this Python and its PyTorch live, without the seconds that importing PyTorch takes."""

from __future__ import annotations

import glob
import importlib.util
import json
import os
import re
import sys
import sysconfig


def main() -> None:
    spec = importlib.util.find_spec("torch")
    if spec is None or spec.origin is None:
        sys.exit("it has no PyTorch")
    torch_folder = os.path.dirname(spec.origin)
    with open(os.path.join(torch_folder, "version.py"), encoding="utf-8") as version:
        torch_build = version.read()
    # Other entries of sys.path may be anything, such as a home folder, and jails must not see those.
    packages = [path for path in sys.path if path.endswith(("site-packages", "dist-packages")) and os.path.isdir(path)]
    if os.path.dirname(torch_folder) not in packages:
        packages.append(os.path.dirname(torch_folder))
    prefixes = {sys.prefix, sys.base_prefix, sys.exec_prefix}
    torch_version = re.search(r"__version__ = .([\w.+]+)", torch_build)
    # A Python that was built by hand often needs this to find its own libpython.
    libraries = os.environ.get("LD_LIBRARY_PATH", "").split(":")
    # Or it names that folder by its whole path, which does not serve a copy. conda's names it relatively.
    if sysconfig.get_config_var("Py_ENABLE_SHARED") and not re.match(r"/usr(/|$)", sys.base_prefix):
        is_conda = os.path.isdir(os.path.join(sys.base_prefix, "conda-meta"))
        libraries += [] if is_conda else [os.path.join(sys.base_prefix, "lib")]
    description = {
        "executable": sys.executable,
        "packages": packages,
        "libraries": ":".join(
            path for path in libraries if glob.glob(os.path.join(glob.escape(path or "/"), "libpython3*"))
        ),
        "folders": sorted(prefixes | {os.path.realpath(prefix) for prefix in prefixes}),
        "versions": f"Python {sys.version.split()[0]}, PyTorch {torch_version[1] if torch_version else '?'}",
        "identity": "\n".join([sys.version, torch_folder, torch_build]),
    }
    print(json.dumps(description))


if __name__ == "__main__":
    main()
