#!/usr/bin/env bash
# Runs the tests of the checkout's commit on the Node.js and PostgreSQL of Debian's testing suite. Arguments go to vitest.
# It makes a root of that suite in $TICKWELL_NEWEST and keeps it. Delete the folder to get newer packages.
set -euo pipefail
cd "$(dirname "$0")/.."

fail() { echo "$1" >&2 && exit 1; }
[ "$(id -u)" = 0 ] || fail "This needs root, to make a Debian root and enter it."
root=$(realpath -m "${TICKWELL_NEWEST:-/var/tmp/tickwell-newest}")

if [ ! -e "$root/etc/tickwell-newest" ]; then
  command -v mmdebstrap >/dev/null || fail "mmdebstrap is missing. Install it with: apt-get install mmdebstrap"
  packages=nodejs,npm,postgresql,mariadb-server,pgbouncer,nginx-light,promtool,chromium-headless-shell,fonts-dejavu-core
  packages+=,systemd,podman,crun,busybox-static,bsdutils,ca-certificates,curl,git,make,mount,openssl,procps,tzdata
  # This machine's mirror and its options for downloads, such as a proxy. Without a Debian mirror, mmdebstrap picks one.
  mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p)
  mapfile -t options < <(apt-config dump --no-empty Acquire | sed '/IndexTargets/d; s/^/--aptopt=/')
  rm -rf --one-file-system "$root.unfinished"
  unshare --mount mmdebstrap --variant=apt --include="$packages" "${options[@]}" --dpkgopt=force-unsafe-io \
    testing "$root.unfinished" ${mirror:+"$mirror"}
  touch "$root.unfinished/etc/tickwell-newest"
  mv -T "$root.unfinished" "$root"
fi

# The root reaches the npm registry as this machine does.
cp -L --remove-destination /etc/{hosts,resolv.conf} "$root/etc/"
cp -L --remove-destination /etc/ssl/certs/ca-certificates.crt "$root/etc/ssl/certs/"
settings=(NODE_EXTRA_CA_CERTS=/etc/ssl/certs/ca-certificates.crt "npm_config_registry=$(npm config get registry)")
settings+=(npm_config_audit=false npm_config_fund=false npm_config_update_notifier=false)
mapfile -t -O ${#settings[@]} settings < <(env | grep -iE '^((https?|no)_proxy|term|no_color)=')

# Files that the commit didn't change keep their times, so only what is out of date is installed or built again.
git init -q "$root/tickwell"
git -C "$root/tickwell" fetch -q "$PWD" HEAD
git -C "$root/tickwell" checkout -qf --detach FETCH_HEAD
[ -z "$(git status --porcelain)" ] || echo "Changes that aren't committed are left out." >&2

inside() {
  cd /tickwell
  # The lock file has the SQLite driver for the oldest Node.js. Users of this one get the newest that is allowed.
  local lock=/var/tmp/lock-$(git rev-parse HEAD:package-lock.json)
  if [ ! -e "$lock" ]; then
    rm -f /var/tmp/lock-*
    npm update better-sqlite3 --package-lock-only --omit-lockfile-registry-resolved
    cp package-lock.json "$lock"
  fi
  cp -p "$lock" package-lock.json
  node tools/ready.mjs
  echo "Testing $(git rev-parse --short HEAD) on Node.js $(node -v), $(/usr/lib/postgresql/*/bin/postgres -V)" \
    "and better-sqlite3 $(node -p 'require("better-sqlite3/package.json").version')."
  exec node_modules/.bin/vitest run "$@"
}

# The mounts are private, and end with the last process. Podman and Chromium don't work under chroot, hence pivot_root.
enter() {
  mount --bind "$1" "$1"
  cd "$1"
  for folder in dev proc sys; do mount --rbind "/$folder" "$folder"; done
  pivot_root . mnt
  hash -r
  umount --lazy /mnt
}

exec env -i PATH=/usr/sbin:/usr/bin:/sbin:/bin HOME=/root LANG=C.UTF-8 "${settings[@]}" \
  unshare --mount --propagation private \
  bash -euc "$(declare -f enter inside)"'; enter "$0"; inside "$@"' "$root" "$@"
