# shellcheck shell=bash
# Shared by the scripts, which run from the project's root.

say() { echo "==> $*"; }

fail() {
  echo "$(basename "$0"): $*" >&2
  exit 1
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
