#!/usr/bin/env bash
# Tests with drivers, frameworks, poolers, pg_cron, cluster managers, packages and older builds, or runs
# only the matching tests.
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

need_example_tools
need_patroni
need git
need dpkg-shlibdeps dpkg-dev
have pgbouncer || apt_unpack pgbouncer

use_private_postgres
# pg_upgrade is tested from the oldest version to the newest.
if ((MAJOR == 18)); then
    OLD_PG_CONFIG=$(conda_pg_config 14)
    env PG_CONFIG="$OLD_PG_CONFIG" DESTDIR= UNOPTIMIZED=1 scripts/install.sh
    export OLD_PG_CONFIG
fi
build_extension
install_extension
need_pg_cron
prepare_harness
cargo build --locked --quiet --package sequencer-example
export RUST_EXAMPLE=$TARGET/debug/sequencer-example RUST_SERVICE=$TARGET/debug/service
LAST_RELEASE=$(build_release 0.2.0 c378519)
export BUILD LAST_RELEASE
run_harness --test old_builds --test tools -- "$@"
