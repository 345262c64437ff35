//! What PostgreSQL does not tell an extension about its own settings.

pub mod fresh;
pub mod placeholder;
