#!/bin/sh
# No unit is enabled or started: it has no pipeline yet. One that runs is moved to the new files.
set -e
[ "$1" = configure ] || exit 0
if command -v systemd-sysusers >/dev/null; then
    systemd-sysusers fovea.conf
fi
if [ -d /run/systemd/system ]; then
    systemctl daemon-reload || true
    [ -z "$2" ] || systemctl try-restart fovea-serve.service 'fovea@*.service' || true
fi
