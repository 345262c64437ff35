//! The state that all backends share, in a segment that the first of them creates.

use std::cell::Cell;
use std::ffi::{CStr, c_void};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicI64, AtomicU64};

use sequencer_core::horizon::{EndedTransactions, OldestIdTime};
use sequencer_core::node::mark::Tag;
use sequencer_core::snowflake::shared::SharedState;
use sequencer_core::ulid::SharedMonotonic;

use crate::pg::{BackendLocal, clock, random, server, shmem};

/// Every release uses this name. Under another, two libraries could generate side by side, and
/// would repeat each other's IDs.
pub(super) const NAME: &CStr = c"sequencer";
/// Raise this when the segment's layout or meaning changes, so that an upgrade asks for a restart.
const FORMAT: u64 = 1;

/// Every field is made of atomics that start as zero.
#[repr(C)]
pub struct Segment {
    /// This must stay the first field in every release.
    format: AtomicU64,
    pub snowflake: SharedState,
    pub ordered_ulids: SharedMonotonic,
    pub rollback_log: LogLimit,
    pub reset_log: LogLimit,
    pub ended_transactions: EndedTransactions,
    /// A flexible array member, with one element for each process of the server.
    oldest_id_times: [OldestIdTime; 0],
}

/// Limits one kind of server log message to one in each interval, across all backends.
pub struct LogLimit {
    next_us: AtomicI64,
}

impl LogLimit {
    const INTERVAL_US: i64 = 10_000_000;

    pub fn allows_one(&self) -> bool {
        let (next_us, now_us) = (self.next_us.load(Relaxed), clock::monotonic_us());
        now_us >= next_us
            && self
                .next_us
                .compare_exchange(next_us, now_us + Self::INTERVAL_US, Relaxed, Relaxed)
                .is_ok()
    }
}

/// This backend's view of the segment.
#[derive(Clone, Copy)]
struct Mapping {
    segment: &'static Segment,
    oldest_id_times: &'static [OldestIdTime],
    own_oldest_id_time: &'static OldestIdTime,
}

static MAPPING: BackendLocal<Cell<Option<Mapping>>> = BackendLocal(Cell::new(None));
/// The tag that `initialize` gives the run, if this backend is the one to create the segment.
static FIRST_TAG: BackendLocal<Cell<Tag>> = BackendLocal(Cell::new(Tag::NONE));

#[inline]
pub fn get() -> &'static Segment {
    mapping().segment
}

#[inline]
pub fn get_if_attached() -> Option<&'static Segment> {
    Some(MAPPING.get()?.segment)
}

/// Returns the oldest ID time of every process, indexed by [`server::process_number`].
pub fn oldest_id_times() -> &'static [OldestIdTime] {
    mapping().oldest_id_times
}

#[inline]
pub fn own_oldest_id_time() -> &'static OldestIdTime {
    mapping().own_oldest_id_time
}

pub fn new_tag() -> Tag {
    Tag::for_run(random::bits() as u32)
}

#[inline]
fn mapping() -> Mapping {
    MAPPING.get().unwrap_or_else(attach)
}

fn size() -> usize {
    size_of::<Segment>() + server::process_count() * size_of::<OldestIdTime>()
}

#[cold]
fn attach() -> Mapping {
    unsafe extern "C-unwind" fn initialize(address: *mut c_void) {
        // SAFETY: the segment is large enough, aligned to a cache line, and not yet shared. All
        // zero bytes are a valid `Segment`, and a valid `OldestIdTime`.
        let segment = unsafe {
            address.write_bytes(0, size());
            &*address.cast::<Segment>()
        };
        segment.format.store(FORMAT, Relaxed);
        segment.snowflake.start(FIRST_TAG.get(), clock::now_us());
    }

    // Draw the random tag here, because that can fail and `initialize` must not.
    FIRST_TAG.set(new_tag());
    // SAFETY: a segment of this format has been through `initialize`, and the mapping lasts until
    // after this backend's exit callbacks. Other processes change the memory through atomics only.
    let (segment, oldest_id_times) = unsafe {
        let address = shmem::attach_segment(NAME, size(), initialize);
        if (*address.cast::<AtomicU64>()).load(Relaxed) != FORMAT {
            shmem::other_library().raise();
        }
        let segment = address.cast::<Segment>();
        let first = (&raw const (*segment).oldest_id_times).cast::<OldestIdTime>();
        (&*segment, std::slice::from_raw_parts(first, server::process_count()))
    };
    let mapping = Mapping {
        segment,
        oldest_id_times,
        own_oldest_id_time: &oldest_id_times[server::process_number()],
    };
    mapping.own_oldest_id_time.assign(server::database().to_u32());
    MAPPING.set(Some(mapping));
    mapping
}
