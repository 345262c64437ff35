//! Keeps a table's range partitions in step with the clock, and reports what was done to each.

mod api;
mod ddl;
mod table;

use std::ops::Range;

use ddl::Removal;
use pgrx::PgLogLevel;
use pgrx::pg_sys::Oid;
use sequencer_core::id::time::Iso;
use sequencer_rules::Kind;
use sequencer_rules::partition::{
    Bound, Interval, NewPartition, Plan, Policy, PolicyError, Reason, missing_since,
};
use table::Partition;
pub use table::Table;

use crate::pg::error::{Code, Error};
use crate::pg::{clock, lock, setting, subtransaction, transaction};

pub fn maintain(table: Oid, policy: Policy, removal: Removal) -> Result<Vec<Outcome>, Error> {
    transaction::require_read_write("maintain partitions");
    let table = Table::lock(table)?;
    let (key, partitions, now_ms) = (table.key()?, table.partitions(), clock::now_ms());
    let existing: Vec<_> = partitions.iter().map(|it| it.bounds(key)).collect::<Result<_, _>>()?;
    let mut plan = Plan::new(key, &existing, policy, now_ms).map_err(bad_policy)?;
    let mut kept = Vec::from_iter(
        plan.keep.iter().map(|&(place, reason)| explain(&partitions[place].name, reason)),
    );
    plan.remove.retain(|&place| {
        let (name, bounds) = (&partitions[place].name, &existing[place]);
        let other_start_ms = key.start_in_other_layout(name, bounds, &existing, now_ms);
        kept.extend(
            other_start_ms
                .map(|start_ms| Outcome::kept(name, explain_layout(key, bounds, start_ms))),
        );
        other_start_ms.is_none()
    });
    // This only adds a note, so a default partition that cannot be read is no error.
    _ = Steps::tolerating(|_| true).attempt(|| {
        let note = "It is the default partition, and holds rows. Those never expire.";
        let default = policy.removes().then(|| ddl::default_with_rows(&table)).flatten();
        kept.extend(default.map(|name| Outcome::kept(&name, note)));
    });

    // A failed removal harms nobody yet.
    let mut removals = Steps::tolerating(|_| true);

    // With foreign keys, take all locks now; a failure shows in each step's row. Without them, the
    // lock that blocks the table's writers is taken last, by the removals.
    if !table.neighbours.is_empty() && !plan.remove.is_empty() {
        let expired = plan.remove.iter().map(|&place| &partitions[place]);
        _ = removals.attempt(|| ddl::lock_together(ddl::locks_for_removing(&table, expired)));
    }

    let mut outcomes =
        Vec::from_iter(partitions.iter().filter(|it| it.is_half_detached).map(half_detached));
    outcomes.extend(create(&table, key, &plan.create));
    outcomes.extend(kept);
    let (verb, action) = match removal {
        Removal::Detach => ("detach", "detached"),
        Removal::Drop => ("drop", "dropped"),
    };
    for place in plan.remove {
        let partition = partitions[place].name.clone();
        outcomes.push(
            match removals.attempt(|| ddl::remove(&table, &partitions[place], removal)) {
                Ok(()) => Outcome { action, partition, note: describe(key, &existing[place]) },
                Err(cause) => Outcome::failed(verb, partition, cause),
            },
        );
    }
    Ok(outcomes)
}

pub fn create_since(table: Oid, every: Interval, since_ms: i64) -> Result<Vec<Outcome>, Error> {
    transaction::require_read_write("create partitions");
    let table = Table::lock(table)?;
    let key = table.key()?;
    let existing: Vec<_> =
        table.partitions().iter().map(|it| it.bounds(key)).collect::<Result<_, _>>()?;
    let missing =
        missing_since(key, &existing, every, since_ms, clock::now_ms()).map_err(bad_policy)?;
    Ok(create(&table, key, &missing))
}

/// A failed creation is an error, because the table will soon refuse rows. The exceptions are
/// failures after which later creations may well succeed: lock contention, and a check violation
/// (23514), which means a row in the default partition.
fn create(table: &Table, key: Kind, partitions: &[NewPartition]) -> Vec<Outcome> {
    let mut steps =
        Steps::tolerating(|code| is_contention(code) || code == Code::ERRCODE_CHECK_VIOLATION);
    if !table.neighbours.is_empty() && !partitions.is_empty() {
        _ = steps.attempt(|| ddl::lock_together(ddl::locks_for_creating(table)));
    }
    let create = |new: &NewPartition| {
        let partition = ddl::free_name(table, &new.label);
        match steps.attempt(|| ddl::create(table, &partition, &new.bounds)) {
            Ok(()) => Outcome { action: "created", partition, note: describe(key, &new.bounds) },
            Err(cause) => Outcome::failed("create", partition, cause),
        }
    };
    partitions.iter().map(create).collect()
}

pub fn bad_policy(cause: PolicyError) -> Error {
    let error = Error::new(Code::ERRCODE_INVALID_PARAMETER_VALUE, cause);
    match cause {
        PolicyError::Every => error.hint("Give one such as '1 month', '1 week' or '6 hours'."),
        PolicyError::Ahead(_) => error,
        PolicyError::Since => error.hint("sequencer_maintain_partitions() creates the coming partitions."),
        PolicyError::TooMany => Error::new(Code::ERRCODE_PROGRAM_LIMIT_EXCEEDED, cause)
            .hint("Give a longer period. Or give a later time, and go further back in another transaction."),
        PolicyError::Keep => error.detail("Its months, days and time must each be zero or more."),
        PolicyError::KeepInSeconds => {
            error.hint("A bare number means seconds, and M means minutes. Write the unit out, as in '30 days' or '6 months'.")
        }
        PolicyError::BeyondCalendar => {
            Error::new(Code::ERRCODE_DATETIME_FIELD_OVERFLOW, cause).hint("Reduce every or ahead.")
        }
    }
}

fn explain(partition: &str, reason: Reason) -> Outcome {
    let note = match reason {
        Reason::KeepInMinutes(minutes) => {
            let cause = Error::new(Code::ERRCODE_INVALID_PARAMETER_VALUE, format!("keep has {minutes} minutes, which may be meant as months"))
.detail(format!("In an interval, M and m mean minutes. Write '{minutes} months' if that was meant. Otherwise give '0', 6 hours or more, or whole days."));
            return Outcome::failed("remove", partition.to_owned(), cause);
        }
        Reason::SerialValues => {
            "It starts before the IDs' second day, so it may hold serial values."
        }
        Reason::NoPresent => {
            "The table had no partition for the present, so the clock or the layout may be wrong. If both are right, a later call removes it."
        }
        Reason::OpenEnded => {
            "It ends at MAXVALUE, so no partition can be created after its start. Attach it again with an upper bound."
        }
    };
    Outcome::kept(partition, note)
}

fn explain_layout(key: Kind, bounds: &Range<Bound>, start_ms: i64) -> String {
    format!(
        "It seems to start at {}, but at {} in the layout of the key's default, so it may hold IDs of another layout. Remove it by hand once its rows have expired.",
        Iso(start_ms),
        Iso(key.time_ms(bounds.start))
    )
}

fn half_detached(partition: &Partition) -> Outcome {
    let cause = Error::new(Code::ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE, "its detach is pending")
        .detail(
            "Its period takes no rows until ALTER TABLE ... DETACH PARTITION ... FINALIZE has run.",
        );
    Outcome::failed("replace", partition.name.clone(), cause)
}

fn describe(key: Kind, bounds: &Range<Bound>) -> String {
    format!("From {} to {}.", Iso(key.time_ms(bounds.start)), Iso(key.time_ms(bounds.end)))
}

/// Runs steps of one kind, creations or removals, which need much the same locks.
struct Steps {
    tolerates: fn(Code) -> bool,
    /// Why a step did not get a lock. Writers queue behind each such wait, so later steps do not try.
    blocked_by: Option<Code>,
}

impl Steps {
    fn tolerating(tolerates: fn(Code) -> bool) -> Self {
        Self { tolerates, blocked_by: None }
    }

    fn attempt(&mut self, step: impl FnOnce()) -> Result<(), Error> {
        if let Some(code) = self.blocked_by {
            return Err(Error::new(code, "a lock was not available in time"));
        }
        // Autovacuum gives way after `deadlock_timeout`, which by default is a second.
        let patience = lock::timeout_ms().is_none().then_some((c"lock_timeout", c"2s"));
        let result = subtransaction::catching(self.tolerates, || {
            setting::with(patience.as_slice(), step);
            // A timeout that fired just as a lock was granted must fail this step, not the next.
            clock::check_for_cancel();
        });
        result
            .inspect_err(|error| self.blocked_by = Some(error.code).filter(|&it| is_contention(it)))
    }
}

fn is_contention(code: Code) -> bool {
    matches!(code, Code::ERRCODE_LOCK_NOT_AVAILABLE | Code::ERRCODE_T_R_DEADLOCK_DETECTED)
}

/// A row of the result.
pub struct Outcome {
    pub action: &'static str,
    pub partition: String,
    pub note: String,
}

impl Outcome {
    pub fn kept(partition: &str, note: impl ToString) -> Self {
        Self { action: "kept", partition: partition.to_owned(), note: note.to_string() }
    }

    /// Also sends a warning, because a scheduler discards the result rows but the server keeps its log.
    pub fn failed(verb: &str, partition: String, cause: Error) -> Self {
        let note = match &cause.detail {
            Some(detail) => format!("Could not {verb} it: {}. {detail}", cause.message),
            None => format!("Could not {verb} it: {}.", cause.message),
        };
        // PostgreSQL's hint is left out, as it is about a statement that the user did not write.
        let message = format!("could not {verb} partition {partition}: {}", cause.message);
        Error { detail: cause.detail, ..Error::new(cause.code, message) }
            .report(PgLogLevel::WARNING);
        Self { action: "failed", partition, note }
    }
}
