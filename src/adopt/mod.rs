//! Moving a serial or identity column to Snowflake IDs.

mod api;
mod run;
mod survey;
