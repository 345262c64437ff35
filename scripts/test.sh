#!/usr/bin/env bash
# Tests the core, then inside PostgreSQL, then on real servers and from the manual. With
# arguments, runs only the matching tests of the last kind.
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

need_build_tools
need_cargo_pgrx
use_private_postgres

if (($# == 0)); then
    say "the core"
    cargo test --locked --package sequencer-core
    cargo test --locked --package sequencer-core --features loom --test interleavings

    say "inside PostgreSQL $MAJOR"
    data=$(mktemp -d /tmp/sequencer.XXXXXX)
    trap 'rm -rf "$data"' EXIT
    run_as=()
    if is_root; then
        chown "$(server_user)" "$data"
        run_as=(--runas "$(server_user)")
        PATH=$PWD/scripts/for-root:$PATH
    fi
    USER=$(id -un) cargo-pgrx pgrx test "pg$MAJOR" --pgdata "$data" "${run_as[@]}"
fi

say "real servers of PostgreSQL $MAJOR"
build_extension
install_extension
prepare_harness
cargo build --locked --quiet --package neighbour
export NEIGHBOUR_LIBRARY=$TARGET/debug/libneighbour.so
cp tests/upgrade/releases/sequencer--* "$("$PG_CONFIG" --sharedir)/extension"

run_harness --test source --test suite --test upgrade --test manual -- "$@"
