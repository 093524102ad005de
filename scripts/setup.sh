#!/usr/bin/env bash
# Installs what is missing and builds build/opsmith. --dev adds what the tests need, and --lint the linters too.
# Further arguments are Debian packages to install as well.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
# shellcheck source=scripts/common.sh
source scripts/common.sh

packages=(
  bubblewrap ca-certificates ccache clang cmake g++ make ninja-build pkg-config python3 python3-dev python3-venv
)
mapfile -t -O "${#packages[@]}" packages <packaging/libraries.txt
dev_packages=(chromium iproute2 munge slurm-client slurmctld slurmd zsh)
lint_packages=(clang-22 clang-format-22 clang-tidy-22 shellcheck) # Debian 12 has LLVM 22 in its security suite.
python_tools=(jsonschema==4.26.0 mypy==1.20.0 playwright==1.66.1 pytest==9.1.1 pytest-xdist==3.8.0 ruff==0.16.9)
node_tools=(@anthropic-ai/claude-code@2.1.358 @eslint/js@10.0.1 eslint@10.17.0 typescript@7.1.2)

# A Python of the user's that has PyTorch is used as it is, and nothing is installed into it.
# Ours is a version for which there is a torch-npu wheel, as the virtual card needs.
install_pytorch() {
  if [[ -n ${OPSMITH_PYTHON:-} ]]; then
    has_pytorch "$OPSMITH_PYTHON" || fail "OPSMITH_PYTHON=$OPSMITH_PYTHON has no PyTorch"
    return
  fi
  if has_pytorch python3 || [[ -e build/python/.complete ]]; then return; fi
  say "Installing PyTorch into build/python"
  rm -rf build/python
  local conda
  conda=$(command -v micromamba || command -v mamba || command -v conda || true)
  if [[ -n $conda ]]; then
    "$conda" create -y -q -p "$PWD/build/python" --override-channels -c conda-forge python=3.12 pytorch-cpu=2.13 numpy pip
  else
    python3 -m venv build/python
    build/python/bin/pip install -q "torch==2.13.*" numpy
  fi
  touch build/python/.complete
}

# Triton's interpreter goes into a folder of its own, where only the judge of a Triton candidate looks.
install_triton() {
  local version folder=build/python/opsmith-triton
  [[ $(project_python) == "$PWD/build/python/bin/python3" ]] || return 0
  version=$(sed -n 's/^VERSION = "\(.*\)"$/\1/p' sandbox/worker/triton_kernels/finding.py)
  if [[ -d $folder/triton-$version.dist-info ]]; then return; fi
  say "Installing Triton $version into $folder"
  rm -rf "$folder" "$folder.new"
  if ! build/python/bin/python3 -m pip install -q --disable-pip-version-check --root-user-action=ignore --no-deps \
    --target "$folder.new" "triton==$version"; then
    say "Triton could not be installed. Only Triton candidates need it, and their verdicts say how to add it"
    return
  fi
  rm -rf "$folder.new"/triton/backends/nvidia/{bin,lib} # Compilers for GPUs, of 200 MB.
  mv "$folder.new" "$folder"
}

install_dev_tools() {
  local python wanted
  python=$(project_python)
  wanted="$python ${python_tools[*]} ${node_tools[*]}"
  if [[ -e build/tools/installed && $(<build/tools/installed) == "$wanted" ]]; then return; fi
  say "Installing ${python_tools[*]} ${node_tools[*]} into build/tools"
  rm -rf build/tools
  "$python" -m pip install -q --disable-pip-version-check --root-user-action=ignore --target build/tools/python "${python_tools[@]}"
  npm install --silent --no-package-lock --no-audit --no-fund --prefix build/tools "${node_tools[@]}"
  echo "$wanted" >build/tools/installed
}

configure=()
tools=() # The build does without these.
case "${1:-}" in
  "") ;;
  --dev | --lint)
    packages+=(libgmock-dev libgtest-dev)
    tools+=("${dev_packages[@]}")
    [[ $1 == --dev ]] || tools+=("${lint_packages[@]}")
    command -v npm >/dev/null || tools+=(npm)
    configure=(-DOPSMITH_TESTS=ON)
    ;;
  *) fail "usage: scripts/setup.sh [--dev | --lint]" ;;
esac

lock_build build
install_packages "${packages[@]}" "${@:2}"
say "Building build/opsmith"
cmake -S . -B build -G Ninja --log-level=WARNING "${configure[@]}" >/dev/null
# The other installs mostly wait for the network, so they go on beside the build.
ninja -C build -j "$(nproc)" 9>&- &
building=$!
trap 'kill "$building" 2>/dev/null || true' EXIT
{
  install_pytorch
  install_triton
  if [[ -n ${1:-} ]]; then
    install_packages "${tools[@]}"
    install_dev_tools
  fi
} 9>&-
wait "$building"
# Jails cannot write bytecode, so each Python worker would compile these again.
"$(project_python)" -m compileall -q build/lib/opsmith/python
