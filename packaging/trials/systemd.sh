#!/usr/bin/env bash
# The unit from the .deb, under a systemd of the user's own, with a campaign that must outlast each restart.
# shellcheck source=packaging/trials/common.sh
source /srv/trials/common.sh || exit # Outside a trial's root, what follows would harm the host.

unit() { as_user systemctl --user "$@" opsmith; }
manager_is_up() { as_user systemctl --user show-environment >/dev/null 2>&1; }

mkdir -p /run/systemd/system /run/user
chown -R user /run/user /sys/fs/cgroup
chmod 700 /run/user
as_user /usr/lib/systemd/systemd --user &
eventually manager_is_up
as_user systemd-analyze --user --man=no --recursive-errors=no verify opsmith.service
as_user mkdir -p .config/opsmith
echo OPSMITH_PYTHON=/opt/python/bin/python3 | as_user tee .config/opsmith/env

unit enable --now
submit_waiting_agent /usr
await_agent

echo "Restart"
unit restart
await_agent

echo "Killed"
kill -KILL "$(unit show --value --property MainPID)"
await_agent
says NRestarts=1 unit show --property NRestarts

echo "Stop"
unit stop
says Result=success unit show --property Result
if pgrep --uid user --list-full | grep -v systemd; then false; fi

echo "Start"
unit start
await_agent
finish_campaign

echo "opsmith's own order to stop is no failure"
as_user opsmith serve --stop
has_ended() { [[ $(unit show --value --property ActiveState) == inactive ]]; }
eventually has_ended
