//! Packages, drivers and poolers.

mod drivers;
mod packages;
mod pooler;

use std::path::Path;

/// The root of the checkout.
fn project() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}
