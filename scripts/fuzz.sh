#!/usr/bin/env bash
# Fuzzes each group of parsers, or those named after $1, for $1 seconds.
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

seconds=$1
shift
groups=("$@")
(($#)) || mapfile -t groups < <(sed -n 's/^ *name: "\(.*\)",$/\1/p' rules/tests/rules/parsers.rs)

need_build_tools
have cargo-fuzz || cargo install --locked --debug --root "$WORK" cargo-fuzz

# The core has no unsafe code, so no sanitizer is needed, and hence no nightly compiler.
export CARGO_PROFILE_RELEASE_LTO=false CARGO_PROFILE_RELEASE_STRIP=false
for group in "${groups[@]}"; do
    say "fuzzing $group"
    corpus=$TARGET/fuzz/$group
    mkdir -p "$corpus"
    GROUP=$group CORPUS=$corpus cargo fuzz run --fuzz-dir tests/fuzz --target-dir "$TARGET/fuzz/build" \
        --sanitizer none --debug-assertions parsers "$corpus" -- \
        -max_total_time="$seconds" -max_len=1024 -timeout=5 -verbosity=0 -print_funcs=0 -print_final_stats=1 -artifact_prefix="$corpus-"
done
