#!/usr/bin/env bash
# Builds the extension and installs it in PG_CONFIG's PostgreSQL, with sudo if need be.
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

if [[ -z ${PG_CONFIG:-} ]] && have apt-get && ! installed_major >/dev/null; then
    die "there is no PostgreSQL to install into; install what Debian calls postgresql, or set PG_CONFIG"
fi
find_postgres
build_extension
if [[ -n ${DESTDIR:-} || -w $("$PG_CONFIG" --pkglibdir) ]]; then
    install_extension
else
    as_root sh scripts/install-files.sh "$PG_CONFIG" "$BUILD"
fi
say "installed; now run CREATE EXTENSION sequencer"
