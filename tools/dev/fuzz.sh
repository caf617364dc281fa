# shellcheck shell=bash
# For ./dev fuzz: libFuzzer on the targets of tests/fuzz/, whose corpora grow in build/fuzz/corpus/.

# fuzz_one TARGET SECONDS
fuzz_one() {
    local out=$PWD/build/fuzz apart=(unshare --map-root-user --net)
    local seeds=("$PWD/tests/fuzz/inputs/$1")
    case $1 in
    pipeline) seeds+=("$PWD/pipelines") ;;
    card) seeds+=("$PWD/pipelines/models") ;;
    esac
    # No target opens a socket. Where the system allows it, none could reach anything either.
    "${apart[@]}" true 2>/dev/null || apart=()
    mkdir -p "$out/corpus/$1"
    say "Fuzzing $1 for $2 seconds"
    G_SLICE=always-malloc UBSAN_OPTIONS=print_stacktrace=1 "${apart[@]}" "$out/fuzzer/fuzz" "$1" \
        -max_total_time="$2" -max_len=4096 -timeout=20 -print_final_stats=1 \
        -artifact_prefix="$out/$1-" "$out/corpus/$1" "${seeds[@]}" ||
        fail "fix that, and keep its input in tests/fuzz/inputs/$1/, where ./dev test replays it"
}

# fuzz [TARGET] [SECONDS]
fuzz() {
    local name names=(tests/fuzz/inputs/*)
    names=("${names[@]##*/}")
    if [[ ${1:-} =~ [^0-9] ]]; then
        [[ " ${names[*]} " == *" $1 "* ]] || fail "there is no target '$1'; choose from ${names[*]}"
        names=("$1")
        shift
    fi
    local seconds=${1:-600}
    [[ $seconds =~ ^[1-9][0-9]*$ ]] || fail "use ./dev fuzz [NAME] [SECONDS]"
    need_packages clang libclang-rt-dev llvm
    build fuzz
    for name in "${names[@]}"; do fuzz_one "$name" "$seconds"; done
}
