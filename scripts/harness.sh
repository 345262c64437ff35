# Runs programs that start real servers through the harness in tests/src.
# shellcheck shell=bash

# Tells the harness where to find the server and the library that steers its clock.
prepare_harness() {
    cargo build --locked --quiet --package steered-clock
    SEQUENCER_SERVER_USER=$(server_user)
    export PG_CONFIG SEQUENCER_SERVER_USER STEERED_CLOCK_LIBRARY=$TARGET/debug/libsteered_clock.so
    prepare_template
}

# A data directory for the harness to copy, which is several times quicker than initdb.
prepare_template() {
    local bindir parent
    bindir=$("$PG_CONFIG" --bindir)
    parent=$WORK/template-$(cksum <<<"$bindir" | cut -d' ' -f1)
    export DATA_TEMPLATE=$parent/data
    [[ ! -f $parent/ready || $bindir/postgres -nt $parent/ready ]] || return 0
    rm -rf "$parent"
    install -d -o "$(server_user)" "$parent"
    as_server_user "$bindir/initdb" --auth=trust --username=postgres --encoding=UTF8 --no-locale --no-sync "$DATA_TEMPLATE" >/dev/null
    touch "$parent/ready"
}

# Creating and removing data directories is slow on a disk. A container's
# /dev/shm is often too small for them, or does not let the servers load a library from it.
keep_servers_in_memory() {
    if grep -s ' /dev/shm ' /proc/mounts | grep -qv noexec && (($(df -Pk /dev/shm | awk 'NR == 2 { print $4 }') > 4 << 20)); then
        export SEQUENCER_SERVERS=${SEQUENCER_SERVERS:-/dev/shm}
    fi
}

# run_harness CARGO_ARGUMENT... -- TEST_ARGUMENT...
# Tests that need a certain PostgreSQL are marked as ignored, with the reason, and named after it.
run_harness() {
    local name left_out=() skips=()
    ((MAJOR >= 15)) || left_out+=(from_15)
    ((MAJOR >= 16)) || left_out+=(from_16)
    ((MAJOR >= 17)) || left_out+=(from_17)
    ((MAJOR < 17)) || left_out+=(before_17)
    ((MAJOR >= 18)) || left_out+=(from_18)
    is_debian_postgres || left_out+=(on_debian)
    grep -q '^#define USE_ICU' "$("$PG_CONFIG" --includedir-server)/pg_config.h" || left_out+=(with_icu)
    [[ -f $("$PG_CONFIG" --sharedir)/extension/citus.control ]] || left_out+=(with_citus)
    for name in "${left_out[@]}"; do
        say "not run on this PostgreSQL: tests named $name"
        skips+=(--skip "$name")
    done
    cargo test --locked --package sequencer-tests "$@" --include-ignored "${skips[@]}"
}
