#!/usr/bin/env bash
# Builds the extension.
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

find_postgres
build_extension
say "built for PostgreSQL $MAJOR in $BUILD"
