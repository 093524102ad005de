#!/usr/bin/env bash
# release.sh [x86_64 | aarch64]: makes the tarball, and for this machine's own architecture the .deb, in build/packages.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
# shellcheck source=scripts/common.sh
source scripts/common.sh
# shellcheck source=packaging/build.sh
source packaging/build.sh

(($# <= 1)) || fail "usage: scripts/release.sh [x86_64 | aarch64]"
architecture=${1:-$(uname -m)}
umask 022 # Jails run under uids of their own, and must be able to read the tree.
build_release "$architecture"

kinds=TGZ
[[ $architecture != "$(uname -m)" ]] || kinds+=";DEB"
say "Packing"
# Under fakeroot, so that what root unpacks belongs to root.
fakeroot cpack --config "build/release/$architecture/CPackConfig.cmake" -G "$kinds" -B build/packages
cd build/packages
rm -rf _CPack_Packages
sha256sum opsmith* | tee SHA256SUMS
