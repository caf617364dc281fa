# Completion for fovea. It asks the command itself, and so knows whatever that does.

function __fovea_choices
    set -l words (commandline -opc)
    set -l fovea (command -s $words[1]); or return
    if test (count $words) = 1
        $fovea --help | string replace -rf '^  ([a-z-]+) .*?([A-Z][a-z].*)' '$1\t$2'
    else if string match -q -- '-*' (commandline -ct)
        $fovea $words[2] --help | string replace -rf '^  (?:-., )?(--[a-z0-9-]+).*  (.*)' '$1\t$2'
    else if test "$words[-1]" = --device
        printf '%s\n' auto cpu cuda
    else if test $words[2] = plugins
        $fovea plugins | string replace -rf '^  ([a-z]\S*) +' '$1\t'
    else if test "$words[2..]" = models
        $fovea --help | string replace -rf '^  models +\[(\S+).*' '$1' | string split '|'
    else if test $words[2] = models
        $fovea models | string replace -rf '^(\S+) +' '$1\t'
    else if test (count $words) = 2; and $fovea --help | string match -qr "^  $words[2] +FILE"
        basename -s .pipeline (dirname (realpath $fovea))/../share/fovea/pipelines/*.pipeline
    end
end

complete -c fovea -a '(__fovea_choices 2>/dev/null)'
complete -c fovea -f -n '__fish_is_first_token; or __fish_seen_subcommand_from plugins models'
