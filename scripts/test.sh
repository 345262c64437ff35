#!/usr/bin/env bash
# Tests the logic, then inside PostgreSQL, then on real servers and from the manual. With a name,
# runs the tests whose names contain it, and builds only what those need.
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

# Any other arguments, such as several names or an option, are passed on to cargo's test programs.
name=
(($# != 1)) || [[ $1 == -* ]] || name=$1
need_build_tools

model_checker='' data=''
clean_up() {
    [[ -z $model_checker ]] || kill -- "-$model_checker" 2>/dev/null || true
    [[ -z $data ]] || rm -rf "$data"
}
trap clean_up EXIT

# Whether a file or folder may hold a wanted test.
is_wanted() {
    local word=${name%::}
    [[ -z $name ]] || grep -rhE -A2 --include='*.rs' '#\[(pg_)?test|^mod ' "$1" | grep -E "(fn|mod) \w*${word##*::}" >/dev/null && has_tests=1
}

# Sets $targets to cargo's options for those of these test programs that may hold a wanted test.
choose_targets() {
    local path
    targets=()
    for path; do
        ! is_wanted "$path" || targets+=(--test "$(basename "$path")")
    done
    ((${#targets[@]} > 0))
}

if choose_targets core/tests/formats rules/tests/{adopt,generators,rules} || is_wanted core/src/ulid; then
    say "the logic"
    # Without a name, cargo's own choice adds the examples in the documentation.
    if [[ -z $name ]]; then targets=(); else targets+=(--lib); fi
    cargo test --locked --package sequencer-core --package sequencer-rules "${targets[@]}" -- "$@"
fi
if is_wanted core/tests/interleavings.rs; then
    # The model checker keeps one core busy for most of a minute, so it runs beside the other tests.
    loom=(cargo test --locked --package sequencer-core --features loom --test interleavings)
    "${loom[@]}" --no-run
    set -m # A process group of its own lets clean_up stop both cargo and the test program.
    nice "${loom[@]}" -- "$@" >"$TARGET/interleavings.log" 2>&1 </dev/null &
    model_checker=$!
    set +m
fi

if is_wanted src/tests.rs; then
    need_cargo_pgrx
    use_private_postgres
    say "inside PostgreSQL $MAJOR"
    data=$(mktemp -d /tmp/sequencer.XXXXXX)
    run_as=()
    if is_root; then
        chown "$(server_user)" "$data"
        run_as=(--runas "$(server_user)")
        PATH=$PWD/scripts/for-root:$PATH
    fi
    USER=$(id -un) cargo-pgrx pgrx test "pg$MAJOR" ${name:+"$name"} --pgdata "$data" "${run_as[@]}"
fi

if is_wanted tests/source; then
    cargo test --locked --package sequencer-tests --test source -- "$@"
fi

if choose_targets tests/{suite,upgrade,manual}; then
    use_private_postgres
    say "real servers of PostgreSQL $MAJOR"
    # A whole run tests the library as it is shipped. Optimizing that takes over a minute.
    UNOPTIMIZED=$name build_extension
    install_extension
    prepare_harness
    cargo build --locked --quiet --package neighbour
    export NEIGHBOUR_LIBRARY=$TARGET/debug/libneighbour.so
    cp tests/upgrade/releases/sequencer--* "$("$PG_CONFIG" --sharedir)/extension"

    keep_servers_in_memory
    # A test spends about half of its time waiting for its server.
    export RUST_TEST_THREADS=${RUST_TEST_THREADS:-$((2 * $(getconf _NPROCESSORS_ONLN)))}
    run_harness "${targets[@]}" -- "$@"
fi

if [[ -n $model_checker ]]; then
    say "the model checker"
    wait "$model_checker" || has_failed=1
    model_checker=''
    cat "$TARGET/interleavings.log"
    [[ -z ${has_failed:-} ]] || exit 1
fi

[[ -n ${has_tests:-} ]] || die "no test has $name in its name"
