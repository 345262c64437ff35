#!/usr/bin/env bash
# Runs the simulation and random time queries with new seeds, then kills a real server again and
# again, for $1 seconds each.
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

export SOAK_SECONDS=$1
prepare_private_postgres
prepare_harness
# Each simulation takes the whole time, so none may wait for a free core.
cargo test --locked --package sequencer-rules --test generators -- --nocapture --test-threads 32 chaos
cargo test --locked --package sequencer-tests -- --nocapture results_never_change
cargo test --locked --package sequencer-tests -- --nocapture repeated_crashes_under_load
