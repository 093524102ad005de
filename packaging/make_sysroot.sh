#!/usr/bin/env bash
# make_sysroot.sh FOLDER SUITE ARCHITECTURE PACKAGE...: unpacks Debian's packages, and all that they need, to link against.
# It runs none of their programs and installs nothing on this machine.
set -euo pipefail
# shellcheck source=packaging/debian.sh
source "$(dirname "${BASH_SOURCE[0]}")/debian.sh"

# dpkg-query can then say which package a file came from, which is how the tarball finds each library's licence.
record_packages() {
  local database=$1/var/lib/dpkg package
  mkdir -p "$database/info"
  for package in "$1"/var/cache/apt/archives/*.deb; do
    { dpkg-deb --field "$package" && printf 'Status: install ok installed\n\n'; } >>"$database/status"
    dpkg-deb --fsys-tarfile "$package" | tar --list | sed 's,^\.,,; s,/$,,; /^$/d' \
      >"$database/info/$(dpkg-deb --field "$package" Package).list"
  done
}

if [[ ${1:-} == --record ]]; then
  record_packages "$2"
  exit
fi
if (($# < 4)); then
  echo "usage: make_sysroot.sh FOLDER SUITE ARCHITECTURE PACKAGE..." >&2
  exit 1
fi

root=$1 suite=$2 architecture=$3
shift 3
wanted="$suite $architecture $*"
if [[ -e $root/.packages && $(<"$root/.packages") == "$wanted" ]]; then exit; fi
if [[ -e $root && ! -e $root/.packages ]]; then
  echo "make_sysroot.sh: $root exists, and is no sysroot; remove it or name another folder" >&2
  exit 1
fi
rm -rf "$root" "$root.partial"
mkdir -p "$(dirname "$root")"
# shellcheck disable=SC2016 # The hook's own shell expands these.
debian_sources "$suite" | RECORDER=$(readlink -f "$0") mmdebstrap --quiet --mode=chrootless --variant=extract \
  --skip=check/chrootless,check/qemu --format=directory --architectures="$architecture" --include="$*" \
  --extract-hook='"$RECORDER" --record "$1"' "$suite" "$root.partial" -
# An absolute link would lead to this machine's file.
find "$root.partial" -type l -lname '/*' -print0 | while IFS= read -r -d '' link; do
  ln -sfnr "$root.partial$(readlink "$link")" "$link"
done
echo "$wanted" >"$root.partial/.packages"
mv "$root.partial" "$root"
