#!/usr/bin/env bash
# man_page.sh FOVEA OUTPUT: writes the man page, with each command as its own --help describes it.
set -euo pipefail
export LC_ALL=C.UTF-8
fovea=$1 template=$(dirname "$0")/fovea.1.in

describe_commands() {
    local name
    for name in $("$fovea" --help | awk '/^  [a-z]/ { print $1 }'); do
        "$fovea" "$name" --help | sed -E '
            /^(Usage:|.* Options:|  -h, --help .*|)$/d
            s/\\/\\e/g; s/-/\\-/g; s/^[.\x27]/\\\&&/
            s/^  (fovea .*) \[OPTION[^]]*\](.*)/.SS \1\2/
            s/^  ((\\-., )?\\-\\-[^ ]+( [^ ]+)*)  +(.*)/.TP\n.B \1\n\4/
            s/^ +//'
    done
}

commands=$(describe_commands)
version=$("$fovea" --version)
sed -e "s/@VERSION@/${version#fovea }/" -e '/^@COMMANDS@$/{r /dev/stdin' -e 'd}' "$template" \
    <<<"$commands" >"$2"
