#!/usr/bin/env bash
# Runs every test. With arguments, runs only the matching tests on real servers.
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

need_build_tools
need_test_tools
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
    fi
    USER=$(id -un) cargo-pgrx pgrx test "pg$MAJOR" --pgdata "$data" "${run_as[@]}"
fi

# pg_upgrade is tested from the oldest version to the newest.
if ((MAJOR == 18)); then
    OLD_PG_CONFIG=$(conda_pg_config 14)
    env PG_CONFIG="$OLD_PG_CONFIG" DESTDIR= scripts/install.sh
    export OLD_PG_CONFIG
fi

say "real servers of PostgreSQL $MAJOR"
build_extension
install_extension
prepare_harness
cargo build --locked --quiet --package sequencer-example --package neighbour
export RUST_EXAMPLE=$TARGET/debug/sequencer-example NEIGHBOUR_LIBRARY=$TARGET/debug/libneighbour.so
RELEASE_0_1_0=$(build_release 0.1.0 4dcfc25)
export BUILD RELEASE_0_1_0

# Tests that need a certain PostgreSQL are marked as ignored, with the reason, and named after it.
select=(--include-ignored)
leave_out() {
    say "not run on this PostgreSQL: tests named $1"
    select+=(--skip "$1")
}
((MAJOR >= 15)) || leave_out from_15
((MAJOR >= 16)) || leave_out from_16
((MAJOR >= 17)) || leave_out from_17
((MAJOR < 17)) || leave_out before_17
((MAJOR >= 18)) || leave_out from_18
[[ $PG_CONFIG == */usr/lib/postgresql/$MAJOR/bin/pg_config ]] || leave_out on_debian
grep -q '^#define USE_ICU' "$("$PG_CONFIG" --includedir-server)/pg_config.h" || leave_out with_icu
cargo test --locked --package sequencer-tests -- "${select[@]}" "$@"
