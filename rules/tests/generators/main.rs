//! The generators on a simulated machine: each rule by itself, then all of them under random faults.

mod borrowing;
mod chaos;
mod chaos_in_fleets;
mod chaos_in_leases;
mod chaos_in_polling;
mod claim;
mod clock;
mod fast_path;
mod halves;
mod leases;
mod mark;
mod rig;
mod schemes;
mod seeds;
mod sources;
mod tickets;
