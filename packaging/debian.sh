# shellcheck shell=bash
# shellcheck disable=SC2016,SC2034 # apt expands its own fields, and other scripts use the names.
# What the release is built on, and built for.

# The libraries that the packages link, or carry.
build_suite=bookworm
# Debian 11, with glibc 2.31 and GCC 10's libstdc++: what the tarball asks of a host.
oldest_suite=bullseye

# debian_sources SUITE: apt's lines for it, from the mirrors that this machine uses.
# The oldest comes without its updates, and from OLDEST_DEBIAN_MIRROR if that is set.
debian_sources() {
  if [[ -z $(apt-get indextargets 'Label: Debian') ]]; then
    echo "apt knows no mirror of Debian; run apt-get update" >&2
    return 1
  fi
  if [[ $1 == "$build_suite" ]]; then
    apt-get indextargets --format 'deb $(REPO_URI) $(RELEASE) main' 'Origin: Debian' | sort -u
  else
    echo "deb ${OLDEST_DEBIAN_MIRROR:-$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p)} $1 main"
  fi
}
