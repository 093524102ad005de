# shellcheck shell=bash
# The release's build, for scripts that run from the project's root and have read scripts/common.sh.
# shellcheck source=packaging/debian.sh
source packaging/debian.sh

# build_release ARCHITECTURE [CMAKE FLAG...]: builds in build/release/ARCHITECTURE.
build_release() {
  local architecture=$1 sysroots=$PWD/build/release/sysroots debian_name libraries
  shift
  [[ $(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release) == "$build_suite" ]] ||
    fail "releases are built on Debian 12, whose libraries they carry; the Dockerfile's first stage is such a system"
  case $architecture in
    x86_64) debian_name=amd64 ;;
    aarch64) debian_name=arm64 ;;
    *) fail "'$architecture' is not available; choose x86_64 or aarch64" ;;
  esac
  mapfile -t libraries <packaging/libraries.txt
  local tools=(ccache cmake dpkg-dev fakeroot file g++ mmdebstrap ninja-build pkg-config python3)
  local flags=(-DOPSMITH_OLDEST_HOST="$sysroots/$oldest_suite-$debian_name")

  if [[ $architecture == "$(uname -m)" ]]; then
    install_packages "${tools[@]}" "${libraries[@]}"
  else
    [[ $architecture == aarch64 ]] || fail "$architecture cannot be cross-built; build it on such a machine"
    install_packages "${tools[@]}" g++-aarch64-linux-gnu qemu-user
    say "Unpacking Debian 12's libraries for $architecture"
    packaging/make_sysroot.sh "$sysroots/$build_suite-$debian_name" "$build_suite" "$debian_name" \
      "${libraries[@]}" libboost1.81-dev libgmock-dev libstdc++-12-dev
    flags+=(-DCMAKE_TOOLCHAIN_FILE="$PWD/cmake/aarch64.cmake" -DCMAKE_SYSROOT="$sysroots/$build_suite-$debian_name")
  fi
  say "Unpacking Debian 11's libraries for $architecture"
  packaging/make_sysroot.sh "$sysroots/$oldest_suite-$debian_name" "$oldest_suite" "$debian_name" \
    libseccomp-dev libstdc++-10-dev nlohmann-json3-dev zlib1g-dev

  say "Building build/release/$architecture"
  cmake -S . -B "build/release/$architecture" -G Ninja --log-level=WARNING "${flags[@]}" "$@" >/dev/null
  cmake --build "build/release/$architecture" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}"
}
