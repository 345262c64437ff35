# Shared by the scripts behind the Makefile. Source it; it changes to the project's root.
# shellcheck shell=bash

set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

TARGET=${CARGO_TARGET_DIR:-$PWD/target}
VERSION=$(sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml)
PGRX_VERSION=$(sed -n 's/^pgrx = "=\(.*\)"/\1/p' Cargo.toml)
# Private servers and tools. The path is short enough for a socket and, unlike a checkout
# in /root, readable by the user that servers run as.
WORK=${SEQUENCER_WORK:-/var/tmp/sequencer-$(id -u)}
# The files of the distribution's packages that would bring a service if they were installed.
UNPACKED=$WORK/unpacked

export VERSION
export PATH=$WORK/bin:$PATH:${CARGO_HOME:-$HOME/.cargo}/bin:/usr/sbin:$UNPACKED/usr/sbin:$UNPACKED/usr/bin
# cargo-pgrx's extra linker flag is not needed here, and would make every build happen twice.
export CARGO_PGRX_DISABLE_GC_SECTIONS_WORKAROUND=1
# This would make every #[pg_test] pass without running.
unset PGRX_TEST_SKIP

say() { printf '==> %s\n' "$*" >&2; }
die() { printf 'error: %s\n' "$*" >&2; exit 1; }
have() { command -v "$1" >/dev/null; }
is_root() { [[ $(id -u) == 0 ]]; }

# PostgreSQL refuses to run as root.
server_user() {
    if ! is_root; then id -un
    elif id postgres >/dev/null 2>&1; then echo postgres
    else echo nobody
    fi
}

# That user may not be able to read the current directory.
as_server_user() (
    cd /
    is_root || exec "$@"
    exec setpriv --reuid "$(server_user)" --regid "$(id -g "$(server_user)")" --clear-groups "$@"
)

as_root() {
    if is_root; then "$@"
    elif have sudo; then sudo "$@"
    else die "run this as root, then try again: $*"
    fi
}

umask 022
mkdir -p "$WORK"
[[ -O $WORK && ! -L $WORK ]] || die "$WORK belongs to another user; set SEQUENCER_WORK to a directory of your own"

# shellcheck source=scripts/tools.sh
source scripts/tools.sh
# shellcheck source=scripts/postgres.sh
source scripts/postgres.sh
# shellcheck source=scripts/extension.sh
source scripts/extension.sh
# shellcheck source=scripts/harness.sh
source scripts/harness.sh
