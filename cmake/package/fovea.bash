# shellcheck shell=bash
# Completion for fovea. It asks the command itself, and so knows whatever that does.

_fovea_choices() {
    local fovea=$1 word=$2 command=${COMP_WORDS[1]}
    if ((COMP_CWORD == 1)); then
        "$fovea" --help | awk '/^  [a-z]/ { print $1 } END { print "--help\n--version" }'
    elif [[ $word == -* ]]; then
        "$fovea" "$command" --help | sed -nE 's/^  (-., )?(--[a-z0-9-]+).*/\2/p'
    elif [[ ${COMP_WORDS[*]:COMP_CWORD-2:2} =~ --device( =)?$ ]]; then
        printf '%s\n' auto cpu cuda
    elif [[ $command == plugins ]]; then
        "$fovea" plugins | awk '/^  [a-z]/ { print $1 }'
    elif [[ $command == models && $COMP_CWORD == 2 ]]; then
        "$fovea" --help | sed -nE '/^  models /{s/[^[]*\[([^ ]+).*/\1/; y/|/\n/; p}'
    elif [[ $command == models ]]; then
        "$fovea" models | awk '/^[^ ]/ { print $1 }'
    elif ((COMP_CWORD == 2)) && "$fovea" --help | grep -qE "^  $command +FILE"; then
        basename -s .pipeline "$(dirname "$(realpath "$fovea")")"/../share/fovea/pipelines/*.pipeline
        compgen -f -- "$word"
    fi
}

_fovea() {
    local fovea choice
    fovea=$(type -P "${1/#\~/$HOME}") || return
    COMPREPLY=()
    while IFS= read -r choice; do
        [[ $choice != "$2"* ]] || COMPREPLY+=("$choice")
    done < <(_fovea_choices "$fovea" "$2" 2>/dev/null)
    compopt -o filenames 2>/dev/null || true
}

complete -o default -F _fovea fovea
