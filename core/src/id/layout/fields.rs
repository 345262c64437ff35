//! A layout and its fields: making and decoding IDs, finding the IDs of a time, and the stored form.

use std::ops::RangeInclusive;

use crate::id::low_bits;
use crate::id::time::{self, Iso, MAX_MS};
use crate::id::timeline::{IdsWithoutTime, TimeOrdered};

/// The widest that a sequence can be.
pub const MAX_SEQUENCE_BITS: u8 = 20;
/// The widest that a slot can be.
pub const MAX_SLOT_BITS: u8 = 10;
/// The widest that a node and a slot can be together.
pub const MAX_WORKER_BITS: u8 = 31;
/// A JavaScript number holds every integer of this many bits.
pub const JS_SAFE_BITS: u8 = 53;

/// The unit of an ID's time. Each divides a second, so a whole second always starts a tick.
///
/// The discriminants are stored on disk.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tick {
    /// 1 ms.
    Millisecond = 0,
    /// 10 ms.
    Centisecond = 1,
    /// 100 ms.
    Decisecond = 2,
    /// 1 s.
    Second = 3,
}

impl Tick {
    /// From the shortest to the longest.
    pub const ALL: [Self; 4] =
        [Self::Millisecond, Self::Centisecond, Self::Decisecond, Self::Second];

    /// The tick's length in milliseconds.
    #[inline]
    pub const fn ms(self) -> i64 {
        [1, 10, 100, 1000][self as usize]
    }

    /// Returns the number of the tick that holds `time_ms`, counted from the Unix epoch.
    #[inline]
    pub fn holding(self, time_ms: i64) -> i64 {
        // Avoids a division for the most common tick.
        if self == Self::Millisecond { time_ms } else { time_ms.div_euclid(self.ms()) }
    }
}

/// A range of bits in an ID. A field that a layout leaves out has a width and shift of zero.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Field {
    /// The field's width.
    pub bits: u8,
    pub(crate) shift: u8,
}

impl Field {
    /// The highest value that the field can hold.
    #[inline]
    pub const fn max(self) -> u64 {
        low_bits(self.bits)
    }

    #[inline]
    fn read(self, id: u64) -> u64 {
        (id >> self.shift) & self.max()
    }

    fn check(self, name: &'static str, value: i64) -> Result<u64, RangeError> {
        let fitting = u64::try_from(value).ok().filter(|&value| value <= self.max());
        fitting.ok_or(RangeError::Part { name, value, min: 0, max: self.max() })
    }
}

/// A valid layout. It is parsed from the text that SQL takes: the name of one of the
/// [`PRESETS`](super::PRESETS), or fields such as `time:41 node:10 sequence:12 epoch:2024-01-01`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Layout {
    pub(super) epoch_ms: i64,
    pub(super) tick: Tick,
    pub(super) time: Field,
    pub(super) node: Field,
    pub(super) slot: Field,
    pub(super) sequence: Field,
}

/// The decoded fields of an ID.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Parts {
    /// The start of the ID's tick, in Unix milliseconds.
    pub time_ms: i64,
    /// The node ID of the server that made the ID, or a leased node ID.
    pub node: i32,
    /// The number that keeps apart the backends or services that share a node ID.
    pub slot: i32,
    /// The node in the high bits and the slot in the low ones.
    pub worker: i32,
    /// The ID's position among its worker's IDs of that tick.
    pub sequence: i32,
}

/// A time or value that does not fit a layout.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[expect(missing_docs, reason = "the messages say what the fields are")]
pub enum RangeError {
    /// A time is too early.
    #[error("The layout starts at {epoch}, and the time is {time}.")]
    BeforeEpoch { time: Iso, epoch: Iso },
    /// A time is too late.
    #[error("The layout expires at {end}, and the time is {time}.")]
    Expired { time: Iso, end: Iso },
    /// A value does not fit its field.
    #[error("In this layout, {name} must be between {min} and {max}, not {value}.")]
    Part { name: &'static str, value: i64, min: u64, max: u64 },
}

impl Layout {
    /// The unit of the time field.
    pub const fn tick(&self) -> Tick {
        self.tick
    }

    /// The field for the node ID.
    pub const fn node(&self) -> Field {
        self.node
    }

    /// The field for the slot.
    pub const fn slot(&self) -> Field {
        self.slot
    }

    /// The field that counts within a tick.
    pub const fn sequence(&self) -> Field {
        self.sequence
    }

    /// The total width of the fields.
    pub const fn bits(&self) -> u8 {
        self.time.bits + self.time.shift
    }

    /// The Unix millisecond at which the time field is zero.
    pub const fn epoch_ms(&self) -> i64 {
        self.epoch_ms
    }

    /// Whether the two layouts give the same time for every ID that both can decode.
    pub fn agrees_on_time(&self, other: &Self) -> bool {
        (self.epoch_ms, self.tick, self.time.shift)
            == (other.epoch_ms, other.tick, other.time.shift)
    }

    /// The end of the last tick whose IDs are not negative.
    pub fn expiry_ms(&self) -> i64 {
        let ticks = self.last_tick() + 1;
        ticks.saturating_mul(self.tick.ms()).saturating_add(self.epoch_ms)
    }

    /// How many IDs a node can issue in a second, over all its slots.
    pub const fn ids_per_second(&self) -> i64 {
        (1000 / self.tick.ms()) << (self.slot.bits + self.sequence.bits)
    }

    /// The parts of `id`, or `None` if it has bits beyond the layout or a time beyond
    /// [`time::MAX_MS`].
    #[inline]
    pub fn decode(&self, id: i64) -> Option<Parts> {
        let id = id.cast_unsigned();
        let ticks = id >> self.time.shift;
        let time_ms =
            ticks.cast_signed().checked_mul(self.tick.ms())?.checked_add(self.epoch_ms)?;
        let (node, slot) = (self.node.read(id), self.slot.read(id));
        (ticks <= self.time.max() && time_ms <= time::MAX_MS).then(|| Parts {
            time_ms,
            node: node as i32,
            slot: slot as i32,
            worker: (node << self.slot.bits | slot) as i32,
            sequence: self.sequence.read(id) as i32,
        })
    }

    /// Returns the ID with these parts, with `time_ms` rounded down to its tick.
    pub fn make(
        &self,
        time_ms: i64,
        node: i64,
        slot: i64,
        sequence: i64,
    ) -> Result<i64, RangeError> {
        Ok(self.compose(
            self.ticks_at(time_ms)?,
            self.node.check("node", node)?,
            self.slot.check("slot", slot)?,
            self.sequence.check("sequence", sequence)?,
        ))
    }

    /// The `n`th lowest ID of a tick and node, counting from 1.
    pub fn backfill(&self, time_ms: i64, node: i64, n: i64) -> Result<i64, RangeError> {
        let max = 1 << (self.slot.bits + self.sequence.bits);
        if !(1..=max).contains(&n) {
            return Err(RangeError::Part { name: "n", value: n, min: 1, max: max.cast_unsigned() });
        }
        let split = |low: Field| ((n - 1) >> low.bits, (n - 1) & low.max().cast_signed());
        let (slot, sequence) = if self.slot.shift > self.sequence.shift {
            split(self.sequence)
        } else {
            let (sequence, slot) = split(self.slot);
            (slot, sequence)
        };
        self.make(time_ms, node, slot, sequence)
    }

    /// The first ID of the tick that holds `time_ms`, clamped to the non-negative IDs.
    pub fn min_id(&self, time_ms: i64) -> i64 {
        match self.ticks_at(time_ms) {
            Ok(ticks) => self.first_of(ticks),
            Err(RangeError::BeforeEpoch { .. }) => 0,
            Err(_) => self.last_of(self.last_tick()),
        }
    }

    /// The last ID of the tick that holds `time_ms`, or -1 before the epoch.
    pub fn max_id(&self, time_ms: i64) -> i64 {
        match self.ticks_at(time_ms) {
            Ok(ticks) => self.last_of(ticks),
            Err(RangeError::BeforeEpoch { .. }) => -1,
            Err(_) => self.last_of(self.last_tick()),
        }
    }

    /// The time field of an ID issued at `time_ms`.
    #[inline]
    #[doc(hidden)]
    pub fn ticks_at(&self, time_ms: i64) -> Result<i64, RangeError> {
        let ticks = self.tick.holding(time_ms.saturating_sub(self.epoch_ms));
        if ticks < 0 {
            Err(RangeError::BeforeEpoch { time: Iso(time_ms), epoch: Iso(self.epoch_ms) })
        } else if ticks > self.last_tick() || time_ms > time::MAX_MS {
            Err(RangeError::Expired { time: Iso(time_ms), end: Iso(self.expiry_ms()) })
        } else {
            Ok(ticks)
        }
    }

    /// Puts together parts that are known to fit.
    #[inline]
    pub(crate) fn compose(&self, ticks: i64, node: u64, slot: u64, sequence: u64) -> i64 {
        let rest =
            node << self.node.shift | slot << self.slot.shift | sequence << self.sequence.shift;
        self.first_of(ticks) | rest.cast_signed()
    }

    /// The time field of the last non-negative ID.
    #[inline]
    pub(super) fn last_tick(&self) -> i64 {
        self.time.max().cast_signed() & (i64::MAX >> self.time.shift)
    }

    #[inline]
    pub(super) fn first_of(&self, ticks: i64) -> i64 {
        ticks << self.time.shift
    }

    pub(super) fn last_of(&self, ticks: i64) -> i64 {
        self.first_of(ticks) | low_bits(self.time.shift).cast_signed()
    }

    /// The stored form, which ARCHITECTURE.md describes. Equal layouts have equal bytes.
    #[inline]
    pub fn to_bytes(&self) -> [u8; 16] {
        let Self { time, node, slot, sequence, .. } = self;
        let mut bytes = [0; 16];
        bytes[..8].copy_from_slice(&self.epoch_ms.to_le_bytes());
        bytes[8] = self.tick as u8;
        bytes[9] = time.bits;
        for (pair, field) in bytes[10..].chunks_mut(2).zip([node, slot, sequence]) {
            pair.copy_from_slice(&[field.bits, field.shift]);
        }
        bytes
    }

    /// Reads what [`to_bytes`](Self::to_bytes) wrote. It checks nothing, as it runs on every SQL call.
    #[inline]
    pub fn from_bytes(bytes: &[u8; 16]) -> Self {
        let field = |at: usize| Field { bits: bytes[at], shift: bytes[at + 1] };
        let (node, slot, sequence) = (field(10), field(12), field(14));
        Self {
            epoch_ms: i64::from_le_bytes(*bytes.first_chunk().expect("16 bytes hold 8")),
            tick: Tick::ALL[usize::from(bytes[8] & 3)],
            time: Field { bits: bytes[9], shift: node.bits + slot.bits + sequence.bits },
            node,
            slot,
            sequence,
        }
    }
}

/// A layout's IDs of one sign. The non-negative IDs have the earlier times. In a 64-bit layout,
/// later times continue in the negative IDs.
#[derive(Clone, Copy, Debug)]
pub struct SignedRange {
    /// The layout whose IDs they are.
    pub layout: Layout,
    /// Whether these are the negative IDs.
    pub is_negative: bool,
}

impl TimeOrdered for SignedRange {
    type Id = i64;

    fn time_ms(&self, id: i64) -> Option<i64> {
        Some(self.layout.decode(id).filter(|_| id.is_negative() == self.is_negative)?.time_ms)
    }

    fn ids_within(&self, times_ms: RangeInclusive<i64>) -> Option<RangeInclusive<i64>> {
        let layout = &self.layout;
        let (lowest, highest) = if self.is_negative {
            (layout.last_tick() + 1, layout.time.max().cast_signed())
        } else {
            (0, layout.last_tick())
        };
        let holding = |time_ms: i64| layout.tick.holding(time_ms.saturating_sub(layout.epoch_ms));
        let first = holding((*times_ms.start()).min(MAX_MS + 1).saturating_sub(1)) + 1;
        let last = holding((*times_ms.end()).min(MAX_MS));
        let (first, last) = (first.max(lowest), last.min(highest));
        (first <= last).then(|| layout.first_of(first)..=layout.last_of(last))
    }

    fn ids_without_time(&self) -> IdsWithoutTime {
        let has_no_time = |id| self.time_ms(id).is_none();
        IdsWithoutTime { below: has_no_time(i64::MIN), among: false, above: has_no_time(i64::MAX) }
    }
}
