# Installs the tools that a target needs, if they are missing.
# shellcheck shell=bash

apt_update() {
    [[ -n ${APT_IS_CURRENT:-} ]] || as_root apt-get update -qq
    APT_IS_CURRENT=1
}

# Only for packages without a service: apt would enable and start one. See apt_unpack.
apt_install() {
    have apt-get || die "install what Debian calls $*, then try again"
    say "installing $*"
    apt_update
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-upgrade --no-install-recommends "$@"
}

# Installs those of the packages that are missing, on a system that has such packages.
need_packages() {
    have dpkg-query || return 0
    local package missing=()
    for package; do
        [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] || missing+=("$package")
    done
    ((${#missing[@]} == 0)) || apt_install "${missing[@]}"
}

# Prints the packages that those given depend on. apt would translate its labels.
apt_dependencies() { LC_ALL=C apt-cache depends "$@" | sed -n 's/^  Depends: //p' | sort -u; }

# Puts the files of packages in $UNPACKED, and installs only the libraries that they need.
apt_unpack() {
    have apt-get || die "install what Debian calls $*, then try again"
    say "unpacking $* in $UNPACKED"
    apt_update
    local downloads libraries file
    mapfile -t libraries < <(apt_dependencies "$@" | grep '^z\?lib')
    need_packages "${libraries[@]}"
    downloads=$(mktemp -d "$WORK/downloads.XXXXXX")
    (cd "$downloads" && apt-get download -qq -o APT::Sandbox::User="$(id -un)" "$@")
    for file in "$downloads"/*.deb; do dpkg-deb --extract "$file" "$UNPACKED"; done
    rm -r "$downloads"
}

# need COMMAND [PACKAGE]
need() { have "$1" || apt_install "${2:-$1}"; }

need_build_tools() {
    have cargo || die "install Rust (https://rustup.rs), then try again"
    need_packages build-essential libclang-dev
    need cc build-essential
}

# Only the tests need it: pgrx-tests runs it.
need_cargo_pgrx() {
    need_packages libssl-dev
    need pkg-config
    if [[ $(cargo-pgrx pgrx --version 2>/dev/null) != *" $PGRX_VERSION" ]]; then
        say "building cargo-pgrx $PGRX_VERSION"
        cargo install --locked --debug --force --root "$WORK" "cargo-pgrx@$PGRX_VERSION"
    fi
}

# need_python_env PYTHON DIRECTORY REQUIREMENTS
need_python_env() {
    "$1" -c 'import ensurepip' 2>/dev/null || apt_install python3-venv
    if ! cmp -s "$3" "$2/requirements.txt"; then
        "$1" -m venv --clear "$2"
        "$2/bin/pip" install --quiet --disable-pip-version-check -r "$3"
        cp "$3" "$2/requirements.txt"
    fi
}

# Patroni runs as the server's user, who may not be able to read a Python in root's home.
need_patroni() {
    local python=python3
    ! is_root || python=/usr/bin/python3
    need_python_env "$python" "$WORK/patroni" tests/tools/patroni/requirements.txt
    have etcd || apt_unpack etcd-server
    export PATRONI=$WORK/patroni/bin/patroni
}

# Puts the distribution's pg_cron in the private copy of its PostgreSQL. Installing the package would
# write to the original, or bring a server and its service.
need_pg_cron() {
    is_debian_postgres || return 0
    local library=$UNPACKED/usr/lib/postgresql/$MAJOR/lib/pg_cron.so extensions
    extensions=$("$PG_CONFIG" --sharedir)/extension
    [[ -f $extensions/pg_cron.control || -f $library ]] || apt_unpack "postgresql-$MAJOR-cron"
    # If PostgreSQL itself was unpacked, the files are in place by now.
    [[ ! -f $extensions/pg_cron.control ]] || return 0
    cp "$library" "$("$PG_CONFIG" --pkglibdir)"
    cp "$UNPACKED/usr/share/postgresql/$MAJOR/extension"/pg_cron* "$extensions"
}

# TypeORM needs 20.19, which is newer than Debian 12's.
need_node() {
    local version
    version=$(node --version 2>/dev/null) || version=v0
    if printf '%s\n' v20.19 "$version" | sort --version-sort --check=quiet && have npm; then return; fi
    if [[ ! -x $WORK/node/bin/npm ]]; then
        have micromamba || die "install Node.js 20.19 or later with npm, or micromamba to fetch it, then try again"
        say "installing Node.js"
        micromamba create --quiet --yes --prefix "$WORK/node" --channel conda-forge nodejs=22 >&2
    fi
    PATH=$WORK/node/bin:$PATH
}

# The drivers and frameworks that the examples use, and their linters.
need_example_tools() {
    export PYTHON_ENV=$WORK/python
    need_python_env python3 "$PYTHON_ENV" examples/python/requirements.txt

    need_node
    [[ examples/node/node_modules -nt examples/node/package-lock.json ]] ||
        npm --prefix examples/node ci --silent --no-audit --no-fund

    need_packages ruby-activerecord ruby-pg ruby-minitest rake

    need javac default-jdk-headless
    export JDBC_JAR=${JDBC_JAR:-/usr/share/java/postgresql.jar}
    [[ -f $JDBC_JAR ]] || apt_install libpostgresql-jdbc-java
}
