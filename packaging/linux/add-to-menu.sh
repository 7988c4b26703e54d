#!/bin/sh
# Adds this folder's Desktop Chat to your applications menu. Run it again if you move the folder.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
share=${XDG_DATA_HOME:-$HOME/.local/share}
mkdir -p "$share/applications"
cp -R "$here/share/icons" "$share"
# A desktop entry's Exec is unescaped twice: as a string, and then as a quoted argument.
program=$(printf %s "$here/desktop-chat" | sed 's/["`$\\]/\\&/g; s/\\/\\\\/g; s/%/%%/g')
{
    grep -v '^Exec=' "$here/share/applications/desktop-chat.desktop"
    printf 'Exec="%s" %%f\n' "$program"
} > "$share/applications/desktop-chat.desktop"
echo "Added $share/applications/desktop-chat.desktop"
