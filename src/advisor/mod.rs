//! Choosing an ID scheme, and stress-testing it. The logic is in [`sequencer_rules::advisor`].

mod api;
