# Finds a PostgreSQL, builds for it, and makes a private copy to run the result in.
# shellcheck shell=bash

# Installs the distribution's server without the cluster that it would create and start.
apt_install_server() {
    local setting=/etc/postgresql-common/createcluster.d/sequencer-setup.conf status=0
    as_root mkdir -p "$(dirname "$setting")"
    echo 'create_main_cluster = false' | as_root tee "$setting" >/dev/null
    apt_install "postgresql-$1" || status=$?
    as_root rm "$setting"
    return "$status"
}

# Sets PG_CONFIG to the newest PostgreSQL that Debian or Ubuntu has installed, or installs one.
choose_debian_postgres() {
    local major
    for major in 18 17 16 15 14 ''; do
        [[ -x /usr/lib/postgresql/$major/bin/postgres ]] && break
    done
    if [[ -z $major ]]; then
        apt_update
        major=$(apt-cache depends postgresql | sed -n 's/.*Depends: postgresql-\([0-9]*\)$/\1/p')
        apt_install_server "$major"
    fi
    [[ -f /usr/include/postgresql/$major/server/postgres.h ]] || apt_install "postgresql-server-dev-$major"
    PG_CONFIG=/usr/lib/postgresql/$major/bin/pg_config
}

# Prints the pg_config of conda-forge's build of a major version, installing it if need be.
conda_pg_config() {
    local prefix=$WORK/conda/$1
    if [[ ! -x $prefix/bin/pg_config ]]; then
        have micromamba || die "install micromamba, which fetches PostgreSQL $1, then try again"
        say "installing PostgreSQL $1"
        micromamba create --quiet --yes --prefix "$prefix" --channel conda-forge "postgresql=$1" >&2 ||
            die "could not install PostgreSQL $1"
    fi
    echo "$prefix/bin/pg_config"
}

# Settles PG_CONFIG and MAJOR, and points pgrx at them.
find_postgres() {
    if [[ -z ${PG_CONFIG:-} ]]; then
        if have apt-get; then choose_debian_postgres; else PG_CONFIG=pg_config; fi
    fi
    have "$PG_CONFIG" || die "$PG_CONFIG not found; install PostgreSQL 14 to 18 with its server headers, and set PG_CONFIG"
    PG_CONFIG=$("$PG_CONFIG" --bindir)/pg_config
    MAJOR=$("$PG_CONFIG" --version | sed 's/^PostgreSQL \([0-9]*\).*/\1/')
    ((MAJOR >= 14 && MAJOR <= 18)) || die "PostgreSQL $MAJOR is not supported; set PG_CONFIG to one of 14 to 18"
    [[ -f $("$PG_CONFIG" --includedir-server)/postgres.h ]] ||
        die "the server headers are missing; install what Debian calls postgresql-server-dev-$MAJOR"

    # conda-forge's headers for 18 ask for xlocale.h, which glibc has folded into locale.h.
    if [[ $(uname) == Linux ]]; then
        mkdir -p "$WORK/include"
        [[ -f $WORK/include/xlocale.h ]] || echo '#include <locale.h>' >"$WORK/include/xlocale.h"
        export C_INCLUDE_PATH=$WORK/include${C_INCLUDE_PATH:+:$C_INCLUDE_PATH}
    fi
    export PGRX_PG_CONFIG_PATH=$PG_CONFIG
    FEATURES=(--no-default-features --features "pg$MAJOR")
}

# Replaces PG_CONFIG with that of a copy, so that tests write nothing to the original.
use_private_postgres() {
    find_postgres
    local bindir copy directories
    bindir=$("$PG_CONFIG" --bindir)
    [[ -x $bindir/postgres ]] || die "the server is missing; install what Debian calls postgresql-$MAJOR"
    [[ $bindir != "$WORK"/* ]] || return 0
    if [[ -d $bindir/../conda-meta ]]; then
        say "conda's builds cannot be moved, so sequencer is installed in ${bindir%/bin} itself"
        return
    fi
    copy=$WORK/pg$MAJOR-$(cksum <<<"$bindir" | cut -d' ' -f1)
    if [[ ! -f $copy/copied || -n $(find "$bindir" "$("$PG_CONFIG" --pkglibdir)" -cnewer "$copy/copied") ]]; then
        rm -rf "$copy"
        mkdir "$copy"
        mapfile -t directories < <("$PG_CONFIG" --bindir --pkglibdir --sharedir --includedir --includedir-server | cut -c2-)
        tar -C / -chf - --exclude=bitcode "${directories[@]}" | tar -C "$copy" -xpf -
        touch "$copy/copied"
    fi
    PG_CONFIG=$copy$bindir/pg_config
    [[ $("$PG_CONFIG" --pkglibdir) == "$copy"/* ]] || die "the PostgreSQL in $bindir does not work from a copy"
    export PGRX_PG_CONFIG_PATH=$PG_CONFIG
}

# Builds the release library and its SQL into $BUILD/lib and $BUILD/extension.
build_extension() {
    need_build_tools
    BUILD=$TARGET/pg$MAJOR
    rm -rf "$BUILD"
    PGRX_BUILD_FLAGS=--locked cargo-pgrx pgrx package --pg-config "$PG_CONFIG" "${FEATURES[@]}" --out-dir "$BUILD/tree" >&2
    mv "$BUILD/tree$("$PG_CONFIG" --sharedir)/extension" "$BUILD/extension"
    mkdir "$BUILD/lib"
    mv "$BUILD/tree$("$PG_CONFIG" --pkglibdir)"/sequencer.* "$BUILD/lib"
    rm -r "$BUILD/tree"
}

# build_release VERSION COMMIT
# Builds an earlier release from the project's history, once, and prints where it is.
build_release() {
    local build=$WORK/releases/$1-pg$MAJOR source
    if [[ ! -d $build ]]; then
        say "building release $1"
        git cat-file -e "$2^{commit}" || die "the upgrade tests need commit $2; run git fetch --unshallow"
        source=$(mktemp -d "$TARGET/source.XXXXXX")
        git archive "$2" | tar -C "$source" -xf -
        # A copy spares compiling the dependencies again. Sharing the directory would leave the
        # old library where cargo takes it for the working tree's.
        mkdir "$source/target"
        cp -a "$TARGET/release" "$source/target"
        CARGO_TARGET_DIR=$source/target "$source/scripts/build.sh" || die "could not build release $1"
        mkdir -p "$WORK/releases"
        mv "$source/target/pg$MAJOR" "$build"
        rm -rf "$source"
    fi
    echo "$build"
}

install_extension() { sh scripts/install-files.sh "$PG_CONFIG" "$BUILD"; }

# A private PostgreSQL with a release build in it: where the demo, psql and benchmarks start.
prepare_private_postgres() {
    use_private_postgres
    build_extension
    install_extension
}

# Tells the harness in tests/src where to find the server and the library that steers its clock.
prepare_harness() {
    cargo build --locked --quiet --package steered-clock
    SEQUENCER_SERVER_USER=$(server_user)
    export PG_CONFIG SEQUENCER_SERVER_USER STEERED_CLOCK_LIBRARY=$TARGET/debug/libsteered_clock.so
}

# Starts a server that is removed when the script ends, and points psql at it.
start_throwaway_server() {
    local run=()
    BINDIR=$("$PG_CONFIG" --bindir)
    unset PGHOSTADDR PGSERVICE PGOPTIONS
    PGHOST=$(mktemp -d /tmp/sequencer.XXXXXX)
    export PGHOST PGPORT=5432 PGUSER=postgres PGDATABASE=postgres
    if is_root; then
        chown "$(server_user)" "$PGHOST"
        run=(setpriv --reuid "$(server_user)" --regid "$(id -g "$(server_user)")" --clear-groups)
    fi
    PG_CTL=("${run[@]}" "$BINDIR/pg_ctl" --silent --pgdata "$PGHOST/data")
    trap '(cd / && "${PG_CTL[@]}" stop --mode immediate); rm -rf "$PGHOST"' EXIT
    (
        cd /
        "${PG_CTL[@]}" initdb -o '--auth=trust --username=postgres --encoding=UTF8 --no-locale --no-sync'
        "${PG_CTL[@]}" start --log "$PGHOST/log" -o "-k $PGHOST -c listen_addresses=''"
    )
}
