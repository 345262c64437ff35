#!/usr/bin/env bash
# Checks the format of all the code, and lints it. The core must also build as a package of its own.
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

need_build_tools
need_example_tools
need shellcheck
need rubocop
use_private_postgres

cargo fmt --all --check
cargo clippy --locked --workspace --all-targets --no-default-features --features "sequencer/pg$MAJOR" -- -D warnings
cargo clippy --locked --package sequencer-core --features loom --test interleavings -- -D warnings
RUSTDOCFLAGS='-D warnings' cargo doc --locked --package sequencer-core --no-deps
cargo package --locked --package sequencer-core --allow-dirty
shellcheck --external-sources .ci/run scripts/*.sh scripts/for-root/*

"$PYTHON_ENV/bin/ruff" format --check --no-cache examples/python
"$PYTHON_ENV/bin/ruff" check --no-cache examples/python
"$PYTHON_ENV/bin/mypy" --strict --cache-dir "$TARGET/mypy" --exclude '/test[^/]*\.py$' examples/python
rubocop --cache false examples/ruby
ruby -e 'load Gem.bin_path("rbs", "rbs")' -- -I examples/ruby/sig validate --silent
npm --prefix examples/node run --silent lint
javac -Xlint:all -Werror -d "$TARGET/java" examples/java/*.java
