//! Administering the mark: advancing it, undoing an advance, and resetting it from the clock.

use pgrx::{PgLogLevel, pg_sys};
use sequencer_core::id::time::Iso;
use sequencer_core::node::mark::{LEAD_MS, MAX_TIME_MS};

use crate::lease::book;
use crate::node::segment;
use crate::node::store::Store;
use crate::pg::error::{Code, Error};
use crate::pg::extension::Extension;
use crate::pg::{clock, transaction};

pub fn advance(extension: Extension, time_ms: i64) {
    let mut store = Store::open_for_admin(extension, "advance the mark");
    if time_ms > MAX_TIME_MS || time_ms == i64::MIN {
        Error::new(Code::ERRCODE_DATETIME_FIELD_OVERFLOW, "time is out of range for the mark")
            .detail(format!("The time must be finite, and no later than {}.", Iso(MAX_TIME_MS)))
            .raise();
    }
    let Ok(not_before_ms) = segment::get().snowflake.advance(&mut store, time_ms);
    if not_before_ms > clock::now_ms() + LEAD_MS {
        let message =
            format!("this database cannot generate Snowflake IDs until {}", Iso(not_before_ms));
        Error::new(Code::ERRCODE_WARNING, message)
            .detail(
                "The time is in the future, as that of an ID decoded with the wrong layout can be.",
            )
            .hint(retreat_hint(extension))
            .report(PgLogLevel::WARNING);
    }
}

/// Returns the hint for a mark that may have been advanced too far.
pub fn retreat_hint(extension: Extension) -> String {
    format!(
        "If the mark was advanced by mistake, those who may advance it can call {}sequencer_retreat().",
        extension.prefix()
    )
}

pub fn retreat(extension: Extension) {
    let (mut store, shared) =
        (Store::open_for_admin(extension, "take back the mark"), &segment::get().snowflake);
    let Ok(found) = shared.retreat(&mut store, clock::now_ms());
    let left_ms = store.mark().bound_ms;
    if left_ms < found.bound_ms {
        Error::new(
            Code::ERRCODE_WARNING,
            format!("the mark went back from {} to {}", Iso(found.bound_ms), Iso(left_ms)),
        )
        .detail("If this node has issued IDs with times between the two, they can be issued again.")
        .hint("Call sequencer_advance() with the time of the newest ID. Set back any poller whose position is ahead of the clock.")
        .report(PgLogLevel::WARNING);
    } else if found.bound_ms > clock::now_ms() + LEAD_MS {
        Error::new(Code::ERRCODE_OBJECT_IN_USE, "cannot take back a mark that covers issued IDs")
            .detail(format!("IDs may have been issued up to {}, which is ahead of the clock.", Iso(found.bound_ms)))
            .hint("Correct the clock. If it was ahead and is now right, a superuser can call sequencer_reset_clock().")
            .raise();
    }
}

pub fn reset_clock(extension: Extension) {
    // SAFETY: a catalog look-up, inside a transaction.
    if !unsafe { pg_sys::superuser() } {
        Error::new(
            Code::ERRCODE_INSUFFICIENT_PRIVILEGE,
            "permission denied to reset sequencer's clock",
        )
        .detail("Only a superuser may, since it affects every database.")
        .raise();
    }
    transaction::require_read_write("reset sequencer's clock");
    let (segment, mut store) = (segment::get(), Store(extension));
    let reached_ms = segment.snowflake.reached_ms(store.mark());
    let Ok(()) = segment.snowflake.reset(&mut store, segment::new_tag(), clock::now_us());
    book::reset(extension);

    let detail = format!(
        "IDs may have been issued up to {}; the clock reads {}.",
        Iso(reached_ms),
        Iso(clock::now_ms())
    );
    if segment.reset_log.allows_one() {
        Error::new(Code::ERRCODE_SUCCESSFUL_COMPLETION, "sequencer's clock was reset")
            .detail(&detail)
            .report(PgLogLevel::LOG);
    }
    Error::new(Code::ERRCODE_WARNING, "after this reset, Snowflake IDs from ahead of the clock may be issued again")
        .detail(detail)
        .hint("Give this server a new sequencer.node_id, or remove those IDs before the clock reaches them. Set the position of each poller back too, or it skips every new row until then.")
        .report(PgLogLevel::WARNING);
}
