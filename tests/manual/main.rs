//! The manual's examples and recipes, run as they are printed.

mod examples;
mod many_nodes;
mod page;
mod recipes;
