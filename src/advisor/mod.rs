//! Choosing a scheme, and stress-testing it.

mod api;
