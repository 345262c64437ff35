# Installs the tools that a target needs, if they are missing.
# shellcheck shell=bash

apt_update() {
    [[ -n ${APT_IS_CURRENT:-} ]] || as_root apt-get update -qq
    APT_IS_CURRENT=1
}

apt_install() {
    have apt-get || die "install what Debian calls $*, then try again"
    say "installing $*"
    apt_update
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-upgrade --no-install-recommends "$@"
}

# need COMMAND [PACKAGE]
need() { have "$1" || apt_install "${2:-$1}"; }

need_build_tools() {
    have cargo || die "install Rust (https://rustup.rs), then try again"
    if have dpkg-query; then
        local package missing=()
        for package in build-essential pkg-config libssl-dev libclang-dev; do
            [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
        done
        ((${#missing[@]} == 0)) || apt_install "${missing[@]}"
    else
        need cc build-essential
        need pkg-config
    fi
    if [[ $(cargo-pgrx pgrx --version 2>/dev/null) != *" $PGRX_VERSION" ]]; then
        say "building cargo-pgrx $PGRX_VERSION"
        cargo install --locked --debug --force --root "$WORK" "cargo-pgrx@$PGRX_VERSION"
    fi
}

# The drivers that the examples use, and their linters.
need_example_tools() {
    need python3
    python3 -c 'import ensurepip' 2>/dev/null || apt_install python3-venv
    export PYTHON_ENV=$WORK/python
    if ! cmp -s examples/python/requirements.txt "$PYTHON_ENV/requirements.txt"; then
        python3 -m venv --clear "$PYTHON_ENV"
        "$PYTHON_ENV/bin/pip" install --quiet --disable-pip-version-check -r examples/python/requirements.txt
        cp examples/python/requirements.txt "$PYTHON_ENV/"
    fi

    need node nodejs
    need npm
    [[ examples/node/node_modules -nt examples/node/package-lock.json ]] ||
        npm --prefix examples/node ci --silent --no-audit --no-fund

    need javac default-jdk-headless
    export JDBC_JAR=${JDBC_JAR:-/usr/share/java/postgresql.jar}
    [[ -f $JDBC_JAR ]] || apt_install libpostgresql-jdbc-java
}

need_test_tools() {
    export PATH=$PATH:/usr/sbin
    need git
    need pgbouncer
    need dpkg-shlibdeps dpkg-dev
    if is_root; then need sudo; fi
    need_example_tools
}
