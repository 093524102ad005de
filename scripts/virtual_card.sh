#!/usr/bin/env bash
# virtual_card.sh -- COMMAND...
# Runs COMMAND where `--backend cann` works with no card, on the real torch_npu, and `python3` imports that.
# VIRTUAL_CARD_CANN chooses the toolkit that it imitates: 9.1.0, or 8.5.0.
# VIRTUAL_CARD_CXX=clang has clang stand in for the host's g++, which is quicker.
# VIRTUAL_CARD_TRITON=1 adds the real triton-ascend, which takes 1.2 GB.
set -euo pipefail
root=$(realpath "$(dirname "${BASH_SOURCE[0]}")/..")
build=${OPSMITH_BUILD:-$root/build}
card=$build/virtual-card
# shellcheck source=scripts/common.sh
source "$root/scripts/common.sh"

[[ ${1:-} == -- && $# -gt 1 ]] || fail "usage: scripts/virtual_card.sh -- COMMAND..."
shift
[[ ${VIRTUAL_CARD_CXX:-gcc} =~ ^(gcc|clang)$ ]] || fail "VIRTUAL_CARD_CXX must be gcc or clang"

install() {
  cd "$root"
  if [[ ! -x $build/opsmith ]] || ! has_pytorch "$(project_python)"; then scripts/setup.sh; fi
  lock_build "$build"
  [[ ${VIRTUAL_CARD_TRITON:-} != 1 ]] || install_packages clang-22 mlir-19-tools
  cmake --build "$build" --target all virtual_card >"$build/virtual-card.log" || fail "$(<"$build/virtual-card.log")"
  "$(project_python)" -B sandbox/emulator/virtual_card/install.py "$build"
}
(install) >&2 </dev/null

toolkit=$card/cann-${VIRTUAL_CARD_CANN:-9.1.0}
[[ -d $toolkit ]] || fail "VIRTUAL_CARD_CANN must be 9.1.0 or 8.5.0"
# shellcheck source=/dev/null
source "$toolkit/set_env.sh"
unset ASCEND_INSTALL_PATH CPATH OPSMITH_EMULATOR_SOC
machine=$card
# Root's jails have uids of their own, and must write to the cards' files even if the checkout lies in a closed home.
if [[ $EUID == 0 ]] && ! setpriv --reuid=65534 --regid=65534 --clear-groups test -x "$card" 2>/dev/null; then
  machine=${OPSMITH_STAGING:-/var/tmp}/opsmith-virtual-card-$(cksum <<<"$card" | cut -d' ' -f1)
  mkdir -m 755 "$machine" 2>/dev/null || [[ -O $machine && ! -L $machine ]] || fail "cannot make $machine for the cards"
  [[ -d $machine/dev ]] || cp -a "$card/dev" "$machine"
fi
export OPSMITH_ASCEND_ROOT=$machine PATH=$card/bin:$PATH
[[ ${VIRTUAL_CARD_CXX:-} != clang ]] || PATH=$card/lib/clang/bin:$PATH
[[ ${VIRTUAL_CARD_TRITON:-} != 1 ]] || PYTHONPATH+=:$card/triton/site-packages
exec "$@"
