//! The generators on a simulated machine: each rule by itself, then all of them under random faults.

mod chaos;
mod clock;
mod mark;
mod rig;
mod schemes;
mod tickets;
