#!/usr/bin/env bash
# The .deb, with no library but those that it asked for.
# shellcheck source=packaging/trials/common.sh
source /srv/trials/common.sh || exit # Outside a trial's root, what follows would harm the host.

says "4 of 4 passed" as_user opsmith example
says /usr/share/man/man1/opsmith.1.gz as_user man --where opsmith
[[ -z $(as_user man --warnings opsmith 2>&1 >/dev/null) ]]
# shellcheck disable=SC2016
says _opsmith as_user zsh -fc 'autoload compinit; compinit -D; echo $_comps[opsmith]'
[[ -z $(dpkg --verify opsmith) ]]
dpkg --purge opsmith
[[ -z $(find /usr -name '*opsmith*') ]]
