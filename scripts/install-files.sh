#!/bin/sh
# Copies a built sequencer into a PostgreSQL. The tarball carries this script as install.sh.
#
# Usage: install.sh [PG_CONFIG [BUILD_DIRECTORY]]. DESTDIR is put before every path.
set -eu

pg_config=${1:-${PG_CONFIG:-pg_config}}
build=${2:-$(dirname "$0")}
lib=${DESTDIR:-}$("$pg_config" --pkglibdir)
extension=${DESTDIR:-}$("$pg_config" --sharedir)/extension

if [ -f "$build/PG_VERSION" ]; then
    case $("$pg_config" --version) in
    "PostgreSQL $(cat "$build/PG_VERSION")"[!0-9]*) ;;
    *) echo "error: this build is for PostgreSQL $(cat "$build/PG_VERSION"), not $("$pg_config" --version)" >&2; exit 1 ;;
    esac
fi

mkdir -p "$lib" "$extension"
# install(1) unlinks the old library first, so backends that have it loaded keep running.
install -m 755 "$build"/lib/* "$lib"
install -m 644 "$build"/extension/* "$extension"
