#!/usr/bin/env bash
# Installs a .deb in a minimal Debian root that has only what the package depends on, and smoke-tests it there.
# Needs root, debootstrap, Xvfb and weston. Usage: try-in-debian.sh PACKAGE.deb ROOT_FOLDER
set -euo pipefail
package=$(realpath "$1")
root=$(realpath -m "$2")
checkout=$(cd "$(dirname "$0")/../.." && pwd)

# In a mount namespace of its own, so that no mount outlives it.
[ -n "${IN_NAMESPACE:-}" ] || IN_NAMESPACE=1 exec unshare --mount "$0" "$@"
[ -x "$root/usr/bin/apt-get" ] || debootstrap --variant=minbase bookworm "$root"
scratch=$(mktemp -d)
mkdir -p "$root$scratch"
mount --bind "$scratch" "$root$scratch"
mount -t proc proc "$root/proc"
cp "$package" "$scratch/package.deb"

inside() { chroot "$root" env DEBIAN_FRONTEND=noninteractive "$@"; }
smoke() { TMPDIR=$scratch "$checkout/.venv/bin/python" "$checkout/packaging/smoke.py" "$@" -- chroot "$root" desktop-chat; }
saved() { inside DESKTOP_CHAT_HOME= HOME="$scratch/user" desktop-chat "$@"; }

inside apt-get -qq update
inside apt-get -qq install --no-install-recommends "$scratch/package.deb" > /dev/null
if inside sh -c 'command -v python3'; then echo "The root is not minimal: it has Python." && exit 1; fi

TMPDIR=$scratch xvfb-run -a bash -c "$(declare -p scratch checkout root; declare -f smoke); smoke --platform xcb"
XDG_RUNTIME_DIR=$scratch weston --backend=headless-backend.so --socket=wayland --log="$scratch/weston.log" &
trap 'kill $!' EXIT
until [ -S "$scratch/wayland" ]; do kill -0 $!; sleep 0.1; done
WAYLAND_DISPLAY=$scratch/wayland smoke --platform wayland

saved ask --profile Sample "Keep me" > /dev/null
inside dpkg --install "$scratch/package.deb" > /dev/null
saved list | grep "Keep me"
inside apt-get -qq purge desktop-chat > /dev/null
test ! -e "$root/opt/desktop-chat"
test -s "$scratch/user/.config/desktop-chat/conversations.db"
echo "Installing again and uninstalling left the user's data alone."
