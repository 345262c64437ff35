#!/usr/bin/env bash
# Runs the first example on a throwaway server.
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

prepare_private_postgres
start_throwaway_server
"$BINDIR/psql" --no-psqlrc --quiet --set ON_ERROR_STOP=1 --file scripts/demo.sql
