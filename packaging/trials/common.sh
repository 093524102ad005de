# shellcheck shell=bash
# For the trials, which start as root inside their own root.
set -euo pipefail
trap 'echo "$0:$LINENO: this failed: $BASH_COMMAND" >&2' ERR

# as_user COMMAND...
as_user() {
  setpriv --reuid=user --regid=user --clear-groups env --chdir=/home/user HOME=/home/user LANG=C.UTF-8 \
    PATH=/home/user/.local/bin:/usr/bin:/bin OPSMITH_PYTHON=/opt/python/bin/python3 XDG_RUNTIME_DIR=/run/user "$@"
}

# says TEXT COMMAND...: it must succeed, and print that.
says() {
  "${@:2}" 2>&1 | tee /run/said
  grep -qF -- "$1" /run/said
}

# eventually COMMAND...
eventually() {
  local deadline=$((SECONDS + 600))
  until "$@"; do
    ((SECONDS < deadline)) || return
    sleep 0.2
  done
}

# Hands the daemon one operator, whose agent leaves a file called waiting, and solves it once there is one called go.
submit_waiting_agent() {
  local examples=$1/lib/opsmith/examples
  as_user opsmith submit --benchmark-dir "$examples/benchmark" --level 1 --ids 2 --backend emulator --output night \
    --expose "$examples" --agent-command \
    "touch waiting; until [ -e go ]; do sleep 0.1; done; cp -r '$examples'/solutions/2_Silu/* .; opsmith try"
}

# Also takes the file away, so that the next call waits for another start of the agent.
await_agent() {
  eventually sh -c 'rm /home/user/night/.opsmith/attempts/*/workspace/waiting 2>/dev/null'
}

finish_campaign() {
  local workspace
  for workspace in /home/user/night/.opsmith/attempts/*/workspace; do as_user touch "$workspace/go"; done
  eventually test -e /home/user/night/2_Silu/verdict.json
  says '"PASSED"' cat /home/user/night/2_Silu/verdict.json
}
