#!/usr/bin/env bash
# Runs every test on conda-forge's build of each major version given.
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

(($# > 0)) || die "name a version, as in: make test-conda PG=18"
for major in "$@"; do
    config=$(conda_pg_config "$major")
    PG_CONFIG=$config scripts/test.sh
    PG_CONFIG=$config scripts/test-tools.sh
done
