# Builds the extension for the PostgreSQL that find_postgres has settled on.
# shellcheck shell=bash

# Builds the library and its SQL into $BUILD/lib and $BUILD/extension, with cargo alone.
# It is the release library, unless UNOPTIMIZED is set.
build_extension() {
    need_build_tools
    local profile=release directory=release
    [[ -z ${UNOPTIMIZED:-} ]] || profile=dev directory=debug
    BUILD=$TARGET/pg$MAJOR${UNOPTIMIZED:+-debug}
    # pgrx would spend time on formatting its bindings, and fail where there is no rustfmt.
    RUSTFMT=true cargo build --locked --profile "$profile" --lib --no-default-features --features "pg$MAJOR" >&2
    rm -rf "$BUILD"
    mkdir -p "$BUILD/lib" "$BUILD/extension"

    local built=so loaded=so
    if [[ $(uname) == Darwin ]]; then
        built=dylib
        ((MAJOR < 16)) || loaded=dylib
    fi
    cp "$TARGET/$directory/libsequencer.$built" "$BUILD/lib/sequencer.$loaded"
    sed "s/@CARGO_VERSION@/$VERSION/" sequencer.control >"$BUILD/extension/sequencer.control"
    cp sql/*.sql "$BUILD/extension"
    install_script >"$BUILD/extension/sequencer--$VERSION.sql"
}

# Prints the SQL files that src/lib.rs names, in its order.
install_script() {
    local file
    grep -o '"[^"]*\.sql"' src/lib.rs | tr -d '"' | while read -r file; do
        cat "src/$file"
        echo
    done
}

# build_release VERSION COMMIT
# Builds an earlier release from the project's history, once, and prints where it is.
build_release() {
    set -e # A command substitution turns it off.
    local build=$WORK/releases/$1-pg$MAJOR source
    if [[ ! -d $build ]]; then
        say "building release $1"
        git cat-file -e "$2^{commit}" || die "the tests with older builds need commit $2; run git fetch --unshallow"
        source=$(mktemp -d "$TARGET/source.XXXXXX")
        git archive "$2" | tar -C "$source" -xf -
        # A copy spares compiling the dependencies again. Sharing the directory would leave the
        # old library where cargo takes it for the working tree's.
        mkdir "$source/target"
        cp -a "$TARGET/release" "$source/target"
        RUSTFMT=true CARGO_TARGET_DIR=$source/target "$source/scripts/build.sh" || die "could not build release $1"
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
