//! Packages, drivers and poolers.
