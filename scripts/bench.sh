#!/usr/bin/env bash
# Runs the benchmarks, or those named.
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

prepare_private_postgres
prepare_harness
cargo build --release --locked --quiet --package limit
export LIMIT_LIBRARY=$TARGET/release/liblimit.so
cargo run --release --locked --quiet --package sequencer-bench -- "$@"
