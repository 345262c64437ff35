//! Showing and spreading IDs, with functions over PostgreSQL's own types.

mod api;
