//! Taking a plan's locks, in the attempts that `sequencer_rules::adopt::locking` schedules,
//! and refusing to commit an offline plan that was partly rolled back.

use std::cell::Cell;
use std::ffi::c_void;
use std::ptr;

use pgrx::pg_guard;
use pgrx::pg_sys::{self, SubTransactionId, SubXactEvent, XactEvent};
use sequencer_rules::adopt::locking::{Attempt, Mode, Schedule};
use serde::Deserialize;

use super::Progress;
use crate::pg::BackendLocal;
use crate::pg::error::{Code, Error};
use crate::pg::{clock, lock, spi, subtransaction, transaction};

/// How long to keep trying if the session has no `lock_timeout`.
const DEFAULT_TIMEOUT_MS: i64 = 300_000;
/// After this long without success, the `SHARE UPDATE EXCLUSIVE` locks are released too, since a
/// writer may be waiting for them in `LOCK`, `TRUNCATE` or `REFRESH`.
const ROUND_US: i64 = 500_000;
/// How long to wait for the other `SHARE UPDATE EXCLUSIVE` locks while holding the first.
const RESERVE_US: i64 = 10_000;
const MAX_REST_US: i64 = 3_000_000;
static REST: clock::WaitEvent = clock::WaitEvent::new(c"SequencerLockRetry");

#[derive(Deserialize)]
struct Relation {
    oid: u32,
    name: String,
    may_lock: bool,
}

/// Locks the caller's relations exclusively, with their partitions and children. Each is given as a
/// qualified name or an OID. Returns the result of `look`, which runs just before that, under locks
/// that block changes to the definitions but no reads or writes.
pub fn take<T>(
    relations: &[impl AsRef<str>],
    is_online: bool,
    look: impl Fn() -> Result<T, Error>,
) -> Result<T, Error> {
    transaction::require_read_write("adopt a column");
    let relations: Vec<_> = relations.iter().map(AsRef::as_ref).collect();
    let relations: Vec<Relation> = spi::query(LOCKS_SQL, &[&spi::json(&relations)]);
    if let Some(Relation { name, .. }) = relations.iter().find(|relation| !relation.may_lock) {
        let message = format!("must be owner of relation {name}");
        return Err(Error::new(Code::ERRCODE_INSUFFICIENT_PRIVILEGE, message));
    }
    if relations.is_empty() {
        return look();
    }
    let start_us = clock::monotonic_us();
    let deadline_us = start_us + timeout_ms() * 1000;
    let mut locker = Locker {
        schedule: Schedule::new(relations.len(), is_online),
        relations,
        last_requested: Cell::new(0),
    };
    let mut progress = Progress::start();
    loop {
        let round = || -> Result<Option<T>, Error> {
            if !locker.reserve(deadline_us) {
                return Ok(None);
            }
            let (unguarded, found) = (locker.unguarded(), look()?);
            let is_locked = locker.attempt_for_a_round(deadline_us);
            Ok((is_locked && locker.unguarded() == unguarded).then_some(found))
        };
        if let Some(found) = subtransaction::run(round, |outcome| matches!(outcome, Ok(Some(_))))? {
            return Ok(found);
        }
        let (now_us, name) =
            (clock::monotonic_us(), &locker.relations[locker.last_requested.get()].name);
        if now_us >= deadline_us {
            return Err(Error::new(
                Code::ERRCODE_LOCK_NOT_AVAILABLE,
                format!("could not obtain lock on relation {name}"),
            )
            .detail(format!("It stayed in use for {} ms.", (now_us - start_us) / 1000))
            .hint(
                "End any long transaction that uses it, or raise lock_timeout. Then plan again.",
            ));
        } else if progress.is_due() {
            progress.report(format!("still waiting for a gap in the use of {name}"));
        }
        let holders = locker.holders();
        locker.schedule.saw_holders(holders, now_us / 1000);
        // Back off: the longer we have failed, the likelier that one long transaction is in the way.
        clock::sleep_until(
            deadline_us.min(now_us + ((now_us - start_us) / 4).min(MAX_REST_US)),
            &REST,
        );
    }
}

/// Returns the longest that any wait in a plan's step may last.
pub fn timeout_ms() -> i64 {
    lock::timeout_ms().unwrap_or(DEFAULT_TIMEOUT_MS)
}

struct Locker {
    relations: Vec<Relation>,
    schedule: Schedule,
    /// The index of the relation whose lock was last requested.
    last_requested: Cell<usize>,
}

impl Locker {
    /// Tries to take `SHARE UPDATE EXCLUSIVE`, which blocks no reader or writer, on every relation.
    /// Autovacuum is cancelled only by a long wait for that lock, so we first wait for the relation
    /// that was last in the way, while holding no other.
    fn reserve(&self, deadline_us: i64) -> bool {
        let (mode, last_requested) = (lock::SHARE_UPDATE_EXCLUSIVE, self.last_requested.get());
        let all = (0..self.relations.len()).map(|place| (place, mode));
        self.try_all(all.clone().skip(last_requested).take(1), deadline_us)
            && self.try_all(all, clock::monotonic_us() + RESERVE_US)
    }

    fn unguarded(&self) -> String {
        #[derive(Deserialize)]
        struct Unguarded {
            hash: String,
        }

        let oids = spi::json(&Vec::from_iter(self.relations.iter().map(|relation| relation.oid)));
        spi::query::<Unguarded>(UNGUARDED_SQL, &[&oids]).remove(0).hash
    }

    /// Returns the other transactions that hold a lock on the relation that was last in the way.
    fn holders(&self) -> Vec<String> {
        #[derive(Deserialize)]
        struct Holder {
            virtualtransaction: String,
        }

        let sql = "SELECT virtualtransaction FROM pg_locks \
                   WHERE relation = $1::oid AND granted AND pid IS DISTINCT FROM pg_backend_pid() \
                   AND database = (SELECT oid FROM pg_database WHERE datname = current_database())";
        let oid = self.relations[self.last_requested.get()].oid.to_string();
        spi::query::<Holder>(sql, &[&oid]).into_iter().map(|it| it.virtualtransaction).collect()
    }

    /// Returns whether the exclusive locks were taken within a round. Makes at least one attempt.
    fn attempt_for_a_round(&mut self, deadline_us: i64) -> bool {
        let end_us = deadline_us.min(clock::monotonic_us() + ROUND_US);
        loop {
            let (Attempt { locks, patience_ms }, start_us) =
                (self.schedule.attempt(), clock::monotonic_us());
            let locks = locks.into_iter().map(|(place, mode)| match mode {
                Mode::Share => (place, lock::SHARE),
                Mode::AccessExclusive => (place, lock::ACCESS_EXCLUSIVE),
            });
            if self.try_all(
                locks,
                deadline_us.min(start_us.saturating_add(patience_ms.saturating_mul(1000))),
            ) {
                return true;
            }
            self.schedule.failed_at(self.last_requested.get());
            // Pause for as long as the attempt blocked writers, to let them catch up.
            let rested_us = 2 * clock::monotonic_us() - start_us;
            if rested_us >= end_us {
                return false;
            }
            clock::sleep_until(rested_us, &REST);
        }
    }

    fn try_all(&self, locks: impl Iterator<Item = (usize, u32)>, deadline_us: i64) -> bool {
        subtransaction::try_locking(|| {
            for (place, mode) in locks {
                self.last_requested.set(place);
                lock::take(self.relations[place].oid.into(), mode, deadline_us);
            }
        })
    }
}

static IS_WATCHING: BackendLocal<Cell<bool>> = BackendLocal(Cell::new(false));
/// The transaction nesting level at which the client's statements run, or 0 outside a plan.
static STATEMENT_LEVEL: BackendLocal<Cell<i32>> = BackendLocal(Cell::new(0));
static IS_PARTLY_UNDONE: BackendLocal<Cell<bool>> = BackendLocal(Cell::new(false));

/// Makes the commit fail if this statement or a later one is rolled back to a savepoint, as psql's
/// `ON_ERROR_ROLLBACK` and some drivers do when a statement fails.
pub fn require_all_statements() {
    #[pg_guard]
    unsafe extern "C-unwind" fn on_subtransaction(
        event: SubXactEvent::Type,
        _own: SubTransactionId,
        _parent: SubTransactionId,
        _argument: *mut c_void,
    ) {
        // SAFETY: it has no preconditions.
        let is_between_statements = unsafe { !pg_sys::ActiveSnapshotSet() };
        let (level, whole) = (level(), STATEMENT_LEVEL.get());
        match event {
            SubXactEvent::SUBXACT_EVENT_START_SUB if whole > 0 && is_between_statements => {
                STATEMENT_LEVEL.set(level);
            }
            SubXactEvent::SUBXACT_EVENT_COMMIT_SUB if level <= whole => {
                STATEMENT_LEVEL.set(level - 1)
            }
            SubXactEvent::SUBXACT_EVENT_ABORT_SUB if level <= whole => IS_PARTLY_UNDONE.set(true),
            _ => {}
        }
    }

    #[pg_guard]
    unsafe extern "C-unwind" fn on_transaction(event: XactEvent::Type, _argument: *mut c_void) {
        // The first event that we get is pre-commit, pre-prepare or abort.
        STATEMENT_LEVEL.set(0);
        if IS_PARTLY_UNDONE.take() && event != XactEvent::XACT_EVENT_ABORT {
            Error::new(Code::ERRCODE_IN_FAILED_SQL_TRANSACTION, "cannot commit a part of a plan")
                .detail("One of its steps was rolled back to a savepoint, so nothing is changed.")
                .raise();
        }
    }

    if !IS_WATCHING.replace(true) {
        // SAFETY: the library is never unloaded, and the callbacks raise an error only where
        // PostgreSQL allows one.
        unsafe {
            pg_sys::RegisterSubXactCallback(Some(on_subtransaction), ptr::null_mut());
            pg_sys::RegisterXactCallback(Some(on_transaction), ptr::null_mut());
        }
    }
    STATEMENT_LEVEL.set(level());
}

fn level() -> i32 {
    // SAFETY: it has no preconditions.
    unsafe { pg_sys::GetCurrentTransactionNestLevel() }
}

/// The relations $1, each followed by its partitions and children. The caller may also lock a table
/// that one of its foreign keys references, since dropping the key would lock that table anyway.
const LOCKS_SQL: &str = "
    WITH RECURSIVE family (oid, path) AS (
        SELECT regclassin(name::cstring)::oid, ARRAY[place] FROM json_array_elements_text($1::json) WITH ORDINALITY AS given (name, place)
        UNION ALL
        SELECT inhrelid, path || inhrelid::bigint
        FROM family JOIN pg_class AS parent USING (oid) JOIN pg_inherits ON inhparent = parent.oid
        WHERE parent.relkind = 'p' OR pg_has_role(parent.relowner, 'USAGE')
    )
    SELECT c.oid::bigint, c.oid::regclass AS name,
           c.oid >= 16384 AND (pg_has_role(c.relowner, 'USAGE') OR EXISTS (
               SELECT FROM pg_constraint JOIN pg_class AS own ON own.oid = conrelid
               WHERE confrelid = c.oid AND pg_has_role(own.relowner, 'USAGE'))) AS may_lock
    FROM pg_class AS c
    JOIN (SELECT oid, min(path) AS path FROM family GROUP BY oid) AS found USING (oid)
    ORDER BY path";

/// A hash of what can change despite our locks: grants on the relations $1, and users' functions.
const UNGUARDED_SQL: &str = "
    SELECT md5(concat(
        (SELECT string_agg(concat(c.relacl, ARRAY(SELECT attacl::text FROM pg_attribute WHERE attrelid = c.oid ORDER BY attnum)), '' ORDER BY c.oid)
         FROM pg_class AS c WHERE c.oid = ANY (ARRAY(SELECT json_array_elements_text($1::json)::oid))),
        (SELECT string_agg(concat(oid, xmin), ' ' ORDER BY oid) FROM pg_proc WHERE oid >= 16384 AND NOT pg_is_other_temp_schema(pronamespace))
    )) AS hash";
