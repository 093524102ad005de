#!/usr/bin/env bash
# test_release.sh [deb | git | systemd | tarball]...: tries each way of installing as a user would, in a new Debian root
# that has no network and cannot see this checkout. It needs root, and the packages of scripts/release.sh.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
# shellcheck source=scripts/common.sh
source scripts/common.sh
# shellcheck source=packaging/debian.sh
source packaging/debian.sh

(($# > 0)) || set -- deb git systemd tarball
for trial in "$@"; do
  [[ $trial =~ ^(deb|git|systemd|tarball)$ ]] || fail "'$trial' is no trial; choose from deb, git, systemd and tarball"
done
[[ $EUID == 0 ]] || fail "it makes roots and namespaces; run it as root"
python=$("$(project_python)" -c 'import os, sys; print(os.path.realpath(sys.prefix))')
[[ -d $python/conda-meta ]] || fail "the roots borrow a self-contained Python; set OPSMITH_PYTHON to a conda one with PyTorch"
install_packages mmdebstrap
umask 022
scratch=$(mktemp -d /var/tmp/opsmith-trials.XXXXXX)
root=$scratch/root
trap 'rm -rf --one-file-system "$scratch"' EXIT

latest() {
  local found
  found=$(find build/packages -name "$1" 2>/dev/null | sort -V | tail -1) || true
  [[ -n $found ]] || fail "build/packages has no $1; run scripts/release.sh"
  echo "$PWD/$found"
}

# make_root SUITE PACKAGE...
make_root() {
  local includes=("${@:2}")
  includes=("${includes[@]/#/--include=}")
  rm -rf --one-file-system "$root"
  debian_sources "$1" | mmdebstrap --quiet --variant=essential --dpkgopt=force-unsafe-io \
    --hook-dir=/usr/share/mmdebstrap/hooks/file-mirror-automount --include="iproute2 mount passwd" "${includes[@]}" \
    "$1" "$root" -
  chroot "$root" useradd --create-home user
  cp -r packaging/trials "$root/srv"
}

for trial in "$@"; do
  say "Trial: $trial"
  case $trial in
    deb)
      make_root "$build_suite" "$(latest "opsmith_*_$(dpkg --print-architecture).deb")" binutils bubblewrap clang man-db zsh
      ;;
    git)
      mapfile -t libraries <packaging/libraries.txt
      make_root "$build_suite" "${libraries[@]}" libboost1.81-dev bubblewrap ccache clang cmake g++ git ninja-build \
        pkg-config python3
      git clone --quiet --bare --no-hardlinks . "$root/srv/opsmith.git"
      cp -r "$(ccache --get-config cache_dir)" "$root/srv/ccache" || mkdir "$root/srv/ccache"
      chroot "$root" chown -R user /srv/opsmith.git /srv/ccache
      ;;
    systemd)
      make_root "$build_suite" "$(latest "opsmith_*_$(dpkg --print-architecture).deb")" bubblewrap clang procps systemd
      ;;
    tarball)
      tarball=$(latest "opsmith-*-$(uname -m).tar.gz")
      make_root "$oldest_suite" bubblewrap clang-13 libnss-myhostname openssl
      cp "$tarball" "$root/srv/opsmith.tar.gz"
      ;;
  esac
  packaging/trials/enter.sh "$root" "$python" "/srv/trials/$trial.sh"
  say "Passed: $trial"
done
