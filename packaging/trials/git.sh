#!/usr/bin/env bash
# An ordinary user builds from a git URL, installs into the home folder, and removes the checkout.
# shellcheck source=packaging/trials/common.sh
source /srv/trials/common.sh || exit # Outside a trial's root, what follows would harm the host.

as_user git clone --quiet file:///srv/opsmith.git
as_user cmake -S opsmith -B opsmith/build -G Ninja --log-level=WARNING
as_user CCACHE_DIR=/srv/ccache CCACHE_BASEDIR=/home/user/opsmith cmake --build opsmith/build --parallel "$(nproc)" | tail
as_user cmake --install opsmith/build --prefix .local >/dev/null
rm -rf /home/user/opsmith /srv/opsmith.git
says "4 of 4 passed" as_user opsmith example
