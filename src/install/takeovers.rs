//! Functions of other extensions, or of users, whose calls one of ours would take.
//!
//! pg_hashids has an `id_encode` too. A program that calls it would go on running, with other results.

use serde::Deserialize;

use crate::pg::error::{Code, Error};
use crate::pg::extension::Extension;
use crate::pg::setting::search_path;
use crate::pg::spi;

#[derive(Deserialize)]
pub struct Takeover {
    pub ours: String,
    pub theirs: String,
}

/// Those on a search path, which is given as the OIDs of its schemas.
pub fn find(extension: Extension, path: &[u32]) -> Vec<Takeover> {
    let schema = extension.schema().to_u32().to_string();
    spi::query(include_str!("takeovers.sql"), &[&spi::json(path), &schema])
}

/// Fails `CREATE EXTENSION` if it would change what its caller's calls mean. A restore has an empty
/// search path, and so is never refused.
pub(super) fn refuse(extension: Extension) {
    if let Some(Takeover { ours, theirs }) = find(extension, &search_path::outside_script()).first()
    {
        Error::new(Code::ERRCODE_DUPLICATE_FUNCTION, format!("cannot install sequencer where it would take the calls of function {theirs}"))
            .detail(format!("Under the present search path, such calls could reach {ours} instead."))
            .hint("Give sequencer a schema of its own, as in CREATE SCHEMA sequencer; CREATE EXTENSION sequencer SCHEMA sequencer.")
            .raise();
    }
}
