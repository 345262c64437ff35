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

# put MODE DIRECTORY FILE...
# A rename leaves no moment at which a backend could find a file missing or half written, and
# those that have the old library loaded keep it.
put() {
    mode=$1 directory=$2
    shift 2
    mkdir -p "$directory"
    for file; do
        name=$(basename "$file")
        install -m "$mode" "$file" "$directory/.$name.new"
        mv -f "$directory/.$name.new" "$directory/$name"
    done
}

put 755 "$lib" "$build"/lib/*
put 644 "$extension" "$build"/extension/*
