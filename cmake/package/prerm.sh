#!/bin/sh
# The history in /var/lib/fovea-serve stays, with the user that owns it.
set -e
if [ "$1" = remove ] && [ -d /run/systemd/system ]; then
    systemctl stop fovea-serve.service 'fovea@*.service' || true
fi
