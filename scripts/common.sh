# shellcheck shell=bash
# Shared by the scripts, which run from the project's root.

say() { echo "==> $*"; }

fail() {
  echo "$(basename "$0"): $*" >&2
  exit 1
}

# Keeps the other scripts from building in this folder until the calling shell ends. The lock is on descriptor 9.
lock_build() {
  mkdir -p "$1"
  exec 9>"$1/build.lock"
  flock 9
}

has_pytorch() {
  "$1" -c 'import importlib.util, sys; sys.exit(importlib.util.find_spec("torch") is None)' 2>/dev/null
}

# The Python that opsmith itself would choose.
project_python() {
  if [[ -n ${OPSMITH_PYTHON:-} ]]; then
    echo "$OPSMITH_PYTHON"
  elif has_pytorch python3; then
    command -v python3
  else
    echo "$PWD/build/python/bin/python3"
  fi
}

# Runs pytest, mypy or ruff, which live apart from that Python.
python_tool() {
  PYTHONPATH="$PWD/build/tools/python${PYTHONPATH:+:$PYTHONPATH}" "$(project_python)" -m "$@"
}

is_installed() { [[ $(dpkg-query -W -f '${Status}' "$1" 2>/dev/null) == *"ok installed" ]]; }

install_packages() {
  if ! command -v apt-get >/dev/null; then
    say "There is no apt-get. If the build fails, install your system's equivalents of: $* and Boost's headers"
    return
  fi
  local missing=() apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300)
  for package in "$@"; do is_installed "$package" || missing+=("$package"); done
  if [[ ${#missing[@]} == 0 && -e /usr/include/boost/beast.hpp ]]; then return; fi
  if [[ $EUID != 0 ]]; then
    command -v sudo >/dev/null || fail "ask root to run: apt-get install ${missing[*]} libboost-dev"
    apt=(sudo "${apt[@]}")
  fi
  "${apt[@]}" update
  if [[ ! -e /usr/include/boost/beast.hpp ]]; then
    if apt-cache show libboost1.81-dev >/dev/null 2>&1; then missing+=(libboost1.81-dev); else missing+=(libboost-dev); fi
  fi
  say "Installing ${missing[*]}"
  "${apt[@]}" install -y --no-install-recommends "${missing[@]}" >/dev/null
}
