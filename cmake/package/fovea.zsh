#compdef fovea
# It asks the command itself, and so knows whatever that does.

local fovea=${${commands[$words[1]]:-${~words[1]}}:A} command=$words[2]
local -a choices

_fovea_offer() {
    choices=(${(f)"$($fovea ${=2} 2>/dev/null | sed -nE $3)"})
    _describe $1 choices
}

if ((CURRENT == 2)); then
    _fovea_offer command --help '/^  [a-z]/{s/[A-Z][a-z]/:&/; s/^  ([^ ]+)[^:]*/\1/p}'
elif [[ $PREFIX == -* ]]; then
    _fovea_offer option "$command --help" 's/^  (-., )?(--[a-z0-9-]+).*  (.*)/\2:\3/p'
elif [[ $words[CURRENT-1] == --device ]]; then
    compadd auto cpu cuda
elif [[ $command == plugins ]]; then
    _fovea_offer plugin plugins 's/^  ([a-z][^ ]*) +/\1:/p'
elif [[ $command == models ]] && ((CURRENT == 3)); then
    _fovea_offer action --help '/^  models /{s/[^[]*\[([^ ]+).*/\1/;y/|/\n/;p}'
elif [[ $command == models ]]; then
    _fovea_offer model models 's/^([^ ]+) +/\1:/p'
else
    if ((CURRENT == 3)) && $fovea --help | grep -qE "^  $command +FILE"; then
        compadd $fovea:h:h/share/fovea/pipelines/*.pipeline(N:t:r)
    fi
    _files
fi
