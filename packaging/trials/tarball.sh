#!/usr/bin/env bash
# The tarball, on a system with an older glibc.
# shellcheck source=packaging/trials/common.sh
source /srv/trials/common.sh || exit # Outside a trial's root, what follows would harm the host.

says 2.31 getconf GNU_LIBC_VERSION
as_user mkdir -p "工具 box" .local/bin
as_user tar --extract --file /srv/opsmith.tar.gz --directory "工具 box" --strip-components=1
tree="/home/user/工具 box"
as_user ln -s "$tree/bin/opsmith" .local/bin
says "No such file" sh -c "! '$tree/lib/opsmith/runtime/opsmith.bin' --version"

echo "What is not in runtime/ must find all its symbols here, and not only in the libraries that Python brings."
while IFS= read -r -d '' file; do
  if cmp --silent --bytes=4 "$file" /bin/sh; then
    [[ $(ldd -r "$file" 2>&1) != *@(not found|undefined)* ]]
  fi
done < <(find "$tree" -name runtime -prune -o -type f -print0)

says "Sandbox: bwrap" as_user opsmith example
says "Sandbox: process" as_user opsmith example --sandbox process --ids 2
echo "As root, where each jail has a uid of its own."
says "1 of 1 passed" env HOME=/root OPSMITH_CACHE=/home/user/.cache/opsmith "$tree/bin/opsmith" example \
  --python /opt/python/bin/python3 --sandbox process --ids 2 --output /var/tmp/out
chown -R user /home/user/.cache

echo "The daemon, which runs opsmith again."
as_user opsmith serve --detach
submit_waiting_agent "$tree"
await_agent
finish_campaign
as_user opsmith serve --stop

echo "A home that only the user database gives."
echo "kernel/a.cpp:3:1: error: 'n' was not declared in this scope" >/home/user/build.log
says host_compile as_user env -u HOME opsmith diagnose build.log

echo "A name that only a host's NSS module knows, and roots where openEuler has them; then a kernel in each layout."
mkdir -p /etc/pki/tls/certs
openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=trial-host -keyout /run/key -out /run/certificate 2>/dev/null
PYTHONPATH=$tree/share/opsmith/examples /opt/python/bin/python3 -B /srv/trials/tls_model.py /run/certificate /run/key >/run/url &
eventually test -s /run/url
doctor=(as_user ANTHROPIC_API_KEY=made-up opsmith doctor --agent anthropic --model scripted --base-url "$(</run/url)")
if "${doctor[@]}"; then false; fi
cp /run/certificate /etc/pki/tls/certs/ca-bundle.crt
"${doctor[@]}"
echo "A private CA adds to those roots."
openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=other -keyout /run/other-key -out /run/other 2>/dev/null
as_user NODE_EXTRA_CA_CERTS=/run/other "${doctor[@]:1}"
cp /run/other /etc/pki/tls/certs/ca-bundle.crt
as_user NODE_EXTRA_CA_CERTS=/run/certificate "${doctor[@]:1}"
