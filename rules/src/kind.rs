//! The kinds of ID that time filters, the layout check and partitioning work on.

use sequencer_core::id::layout::Layout;

/// A kind of ID whose value rises with its time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Snowflake(Layout),
    Ulid,
    UuidV7,
}

impl Kind {
    /// If reading IDs of kind `made` as this kind gives wrong times, returns the reason.
    pub fn misreads(self, made: Self) -> Option<String> {
        match (self, made) {
            (Self::Snowflake(read), Self::Snowflake(made)) if !read.agrees_on_time(&made) => {
                let [read, made] = [read, made].map(|layout| layout.name());
                Some(format!("The column's IDs have layout '{made}', but the call uses '{read}'."))
            }
            // Both start with the same timestamp, but a ULID has UUID version bits only by chance.
            (Self::UuidV7, Self::Ulid) => {
                Some("The column holds ULIDs, and few of those pass for version 7 UUIDs.".into())
            }
            _ => None,
        }
    }
}
