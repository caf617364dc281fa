#!/bin/sh
# Runs the program of this name on the kit's own libraries, which Python and nvcc must not see.
build=$(cd "$(dirname "$0")/.." && pwd)
export LD_LIBRARY_PATH="$build/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
export GST_PLUGIN_SYSTEM_PATH="$build/lib/gstreamer" GST_REGISTRY="$build/gstreamer-registry"
export GST_REGISTRY_FORK=no FONTCONFIG_FILE="$build/fonts/fonts.conf"
export FOVEA_MODEL_PATH="$build/models" XDG_CACHE_HOME="$build/cache" XDG_STATE_HOME="$build/cache"
exec "$build/libexec/${0##*/}" "$@"
