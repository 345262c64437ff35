//! The manual's examples and recipes.
