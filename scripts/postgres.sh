# Finds a PostgreSQL, and makes a private copy of it to run the extension in.
# shellcheck shell=bash

# Prints the newest major version whose server Debian or Ubuntu has installed. It fails if none.
installed_major() {
    local major
    for major in 18 17 16 15 14; do
        [[ -x /usr/lib/postgresql/$major/bin/postgres ]] && echo "$major" && return
    done
    return 1
}

# Whether PG_CONFIG is the distribution's, or a copy of it.
is_debian_postgres() { [[ $PG_CONFIG == */usr/lib/postgresql/$MAJOR/bin/pg_config ]]; }

# Sets PG_CONFIG to that version, or else to a private copy of the distribution's.
choose_debian_postgres() {
    local major
    if major=$(installed_major); then
        need_packages "postgresql-server-dev-$major"
        PG_CONFIG=/usr/lib/postgresql/$major/bin/pg_config
        return
    fi
    if [[ ! -f $UNPACKED/postgresql ]]; then
        apt_update
        major=$(apt_dependencies postgresql | sed -n 's/^postgresql-\([0-9]*\)$/\1/p')
        apt_unpack "postgresql-$major" "postgresql-client-$major" "postgresql-server-dev-$major"
        need_packages libicu-dev tzdata
        echo "$major" >"$UNPACKED/postgresql"
    fi
    PG_CONFIG=$UNPACKED/usr/lib/postgresql/$(<"$UNPACKED/postgresql")/bin/pg_config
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
        # Adding it twice would change the variable, and make cargo build pgrx again.
        [[ ${C_INCLUDE_PATH:-} == "$WORK/include"* ]] || export C_INCLUDE_PATH=$WORK/include${C_INCLUDE_PATH:+:$C_INCLUDE_PATH}
    fi
    export PGRX_PG_CONFIG_PATH=$PG_CONFIG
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

# Starts a server that is removed when the script ends, and points psql at it.
start_throwaway_server() {
    BINDIR=$("$PG_CONFIG" --bindir)
    unset PGHOSTADDR PGSERVICE PGOPTIONS
    PGHOST=$(mktemp -d /tmp/sequencer.XXXXXX)
    export PGHOST PGPORT=5432 PGUSER=postgres PGDATABASE=postgres
    ! is_root || chown "$(server_user)" "$PGHOST"
    PG_CTL=(as_server_user "$BINDIR/pg_ctl" --silent --pgdata "$PGHOST/data")
    trap '"${PG_CTL[@]}" stop --mode immediate || true; rm -rf "$PGHOST"' EXIT
    "${PG_CTL[@]}" initdb -o '--auth=trust --username=postgres --encoding=UTF8 --no-locale --no-sync'
    "${PG_CTL[@]}" start --log "$PGHOST/log" -o "-k $PGHOST -c listen_addresses=''"
}
