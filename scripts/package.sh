#!/usr/bin/env bash
# Builds a tarball, the tree of an extension image, a .deb and the SQL edition, and prints their paths. None needs Rust to install.
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

find_postgres
build_extension
dist=$TARGET/dist
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
mkdir -p "$dist"
name=sequencer-$VERSION-pg$MAJOR-$(uname -s | tr '[:upper:]' '[:lower:]')-$(uname -m)

make_tarball() {
    mkdir "$stage/$name"
    cp -R "$BUILD/lib" "$BUILD/extension" LICENSE "$stage/$name"
    echo "$MAJOR" >"$stage/$name/PG_VERSION"
    install -m 755 scripts/install-files.sh "$stage/$name/install.sh"
    tar -C "$stage" --owner=0 --group=0 --numeric-owner -czf "$dist/$name.tar.gz" "$name"
    echo "$dist/$name.tar.gz"
}

# CloudNativePG adds share/ to extension_control_path, and lib/ to dynamic_library_path.
make_image_tree() {
    local tree=$dist/$name-image
    rm -rf "$tree"
    mkdir -p "$tree/share"
    cp -R "$BUILD/lib" scripts/Containerfile LICENSE "$tree"
    cp -R "$BUILD/extension" "$tree/share"
    chmod -R a+rX "$tree"
    echo "$tree"
}

# Prints whoever is building, as Debian's tools or git know them. It fails if neither does.
maintainer() {
    local name address
    address=${DEBEMAIL:-$(git config user.email)} || return
    name=${DEBFULLNAME:-$(git config user.name || id -un)}
    # DEBEMAIL may hold both.
    if [[ $address == *'<'*'>' ]]; then echo "$address"; else echo "$name <$address>"; fi
}

# The paths are Debian's, whichever PostgreSQL the library was built against.
make_deb() {
    local package=postgresql-$MAJOR-sequencer root=$stage/deb architecture libraries file
    architecture=$(dpkg --print-architecture)
    install -D -m 644 -t "$root/usr/lib/postgresql/$MAJOR/lib" "$BUILD"/lib/*
    install -D -m 644 -t "$root/usr/share/postgresql/$MAJOR/extension" "$BUILD"/extension/*
    install -D -m 644 LICENSE "$root/usr/share/doc/$package/copyright"
    gzip -9n >"$root/usr/share/doc/$package/changelog.Debian.gz" <<CHANGELOG
$package ($VERSION-1) unstable; urgency=medium

  * Build sequencer $VERSION for PostgreSQL $MAJOR.

 -- $MAINTAINER  $(date -R -d "@${SOURCE_DATE_EPOCH:-$(date +%s)}")
CHANGELOG
    mkdir "$root/DEBIAN"

    # dpkg-shlibdeps runs only where there is a debian/control. Its warnings would be about
    # PostgreSQL's symbols, which are resolved when the server loads the library.
    install -D /dev/null "$stage/debian/control"
    libraries=$(cd "$stage" && dpkg-shlibdeps --warnings=0 -O "$root/usr/lib/postgresql/$MAJOR/lib/sequencer.so")

    (cd "$root" && find usr -type f -exec md5sum {} +) >"$root/DEBIAN/md5sums"
    cat >"$root/DEBIAN/control" <<CONTROL
Package: $package
Version: $VERSION-1
Architecture: $architecture
Maintainer: $MAINTAINER
Installed-Size: $(du -sk "$root/usr" | cut -f1)
Depends: postgresql-$MAJOR, ${libraries#shlibs:Depends=}
Section: database
Priority: optional
Description: Snowflake IDs, ULIDs, UUIDv7 and tickets for PostgreSQL $MAJOR
 Generates unique IDs as column defaults, on one server or many.
 CREATE EXTENSION sequencer is the whole set-up: it needs no restart.
CONTROL
    file=$dist/${package}_$VERSION-1_$architecture.deb
    dpkg-deb --root-owner-group -Zxz --build "$root" "$file" >/dev/null
    echo "$file"
}

make_tarball
make_image_tree
install -m 644 portable/sequencer.sql "$dist/sequencer-$VERSION.sql"
echo "$dist/sequencer-$VERSION.sql"
if ! have dpkg-deb; then
    say "no .deb: it is built on Debian and Ubuntu"
elif ! MAINTAINER=$(maintainer); then
    say "no .deb: it needs a maintainer's address; set DEBEMAIL, or git's user.email"
else
    need dpkg-shlibdeps dpkg-dev >&2
    make_deb
fi
