#!/usr/bin/env bash
# Opens psql on a throwaway server that has the extension.
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

prepare_private_postgres
start_throwaway_server
"$BINDIR/psql" --no-psqlrc --quiet --command 'CREATE EXTENSION sequencer'
"$BINDIR/psql"
