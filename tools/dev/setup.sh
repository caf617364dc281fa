# shellcheck shell=bash
# For ./dev: installing what is missing, on Debian and Ubuntu.

say() {
    printf '==> %s\n' "$*" >&2
}

fail() {
    printf './dev: %s\n' "$*" >&2
    exit 1
}

as_root() {
    if [[ $(id -u) == 0 ]]; then "$@"; else sudo "$@"; fi
}

refresh_package_lists() {
    [[ -n ${lists_refreshed:-} ]] || as_root apt-get update -qq >&2
    lists_refreshed=yes
}

need_packages() {
    # Elsewhere the user installs them, and CMake names any that is missing.
    command -v apt-get >/dev/null || return 0
    local package missing=()
    for package; do
        [[ $(dpkg-query -W -f '${db:Status-Abbrev}' "$package" 2>/dev/null) == *[ih]i* ]] ||
            missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    say "Installing ${missing[*]}"
    refresh_package_lists
    as_root env DEBIAN_FRONTEND=noninteractive \
        apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# need_libraries [FURTHER PACKAGE...]
need_libraries() {
    local curl=(libcurl4-openssl-dev)
    # Its flavours conflict, so keep one that is already there.
    if pkg-config --exists libcurl 2>/dev/null; then curl=(); fi
    need_packages build-essential cmake ninja-build pkg-config curl ca-certificates "${curl[@]}" \
        libglib2.0-dev libgstreamer1.0-dev libgstreamer-plugins-base1.0-dev \
        gstreamer1.0-plugins-base libavformat-dev libavcodec-dev libavdevice-dev libswscale-dev \
        libavfilter-dev libvips-dev \
        libjpeg-dev libyaml-dev libjansson-dev libpango1.0-dev fonts-dejavu-core libcmocka-dev \
        libffmpeg-nvenc-dev \
        libmicrohttpd-dev libsqlite3-dev tzdata libjs-chart.js libmosquitto-dev librdkafka-dev libxcb1-dev \
        libonnx-dev libprotobuf-c-dev protobuf-c-compiler python3-pip python3-cffi "$@"
}

# from_conda FOLDER PACKAGE; fails if there is no conda client.
from_conda() {
    local client
    client=$(command -v micromamba mamba conda | head -n 1) || true
    [[ -n $client ]] || return 1
    say "Installing ${2%%=*} from conda-forge into $1"
    "$client" create -y -q -p "$PWD/$1" --override-channels -c conda-forge "$2" >&2
}

# programs_from_debian FOLDER PACKAGE; only unpacks them, since installing would start its service.
programs_from_debian() {
    command -v apt-get >/dev/null || return 1
    say "Unpacking $2 into $1"
    mkdir -p "$1/bin"
    (cd "$1" && apt-get download -qq "$2") 2>/dev/null ||
        { refresh_package_lists && (cd "$1" && apt-get download -qq "$2"); } || return 1
    dpkg-deb --fsys-tarfile "$1"/*.deb | tar -x -C "$1/bin" --strip-components=3 ./usr/bin
    rm "$1"/*.deb
}

# need_python REQUIREMENTS [PIP OPTION...]
need_python() {
    local stamp=build/venv/${1//\//-}
    if cmp -s "$1" "$stamp"; then return; fi
    need_packages python3-venv libpython3-dev # the command loads libpython, for steps in Python
    say "Installing the Python packages of $1 into build/venv"
    [[ -x build/venv/bin/pip ]] || python3 -m venv build/venv
    build/venv/bin/pip install --quiet --no-compile --requirement "$@" >&2
    cp "$1" "$stamp"
}

# Prints the path of a model's ONNX file, once it has been downloaded and converted.
prepare_model() {
    local weights
    weights=$(build/bin/fovea models fetch "$1") || return
    if [[ $weights != *.onnx ]]; then
        need_python tools/dev/requirements.txt
        FOVEA_PYTHON=build/venv/bin/python build/bin/fovea convert "$1" >/dev/null || return
        weights=$(build/bin/fovea models fetch "$1") || return
    fi
    printf '%s\n' "$weights"
}
