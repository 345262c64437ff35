//! Making a plan from a survey, checking that it is still current, and running it. Also the step
//! that validates a constraint as its table's owner.

use pgrx::PgLogLevel;
use pgrx::pg_sys::Oid;
use sequencer_core::id::layout::Layout;
use sequencer_core::snowflake::Order;
use sequencer_core::snowflake::Refusal;
use sequencer_rules::adopt::{Obstacle, Options, Plan, Step, Survey};
use serde::Deserialize;

use super::scope::{Scope, Session};
use super::{fill, locks, survey};
use crate::layout::StoredLayout;
use crate::pg::error::{Code, Error};
use crate::pg::extension::Extension;
use crate::pg::{clock, lock, setting, spi, user};
use crate::snowflake;

/// The most notes that a `WARNING` lists. The rest appear only in the plan's note column.
const MAX_WARNINGS: usize = 10;

pub struct Adoption {
    extension: Extension,
    scope: Scope,
    is_online: bool,
    layout: Layout,
}

/// The survey and the options that a plan is made from.
struct PlanInputs(Survey, Options);

impl Adoption {
    pub fn new(extension: Extension, scope: Scope, is_online: bool, layout: Layout) -> Self {
        Self { extension, scope, is_online, layout }
    }

    /// Returns the steps for `snowflake_adopt_schema`.
    pub fn script(&self) -> Result<Vec<Step>, Error> {
        let findings = self.look(self.present_id()?);
        let plan = self.plan(&findings)?;
        let steps = plan.script();
        if steps.is_empty() {
            Error::new(Code::ERRCODE_SUCCESSFUL_COMPLETION, "there is nothing to adopt")
                .report(PgLogLevel::NOTICE);
        } else {
            warn(&plan);
        }
        Ok(steps)
    }

    /// Returns the steps for `snowflake_adopt`, after running them unless this is a dry run.
    pub fn adopt(&self, dry_run: bool) -> Result<Vec<Step>, Error> {
        let findings = if dry_run { self.look(self.present_id()?) } else { self.lock(|_| Ok(()))? };
        let plan = self.plan(&findings)?;
        let steps = plan.inside_transaction();
        warn(&plan);
        if !dry_run {
            let statements = steps.iter().flat_map(|step| &step.statement);
            setting::with(&[], || statements.for_each(|it| spi::execute(it)));
        }
        Ok(steps)
    }

    /// Takes the locks of the plan with this digest. Fails if planning now would give another
    /// digest, or if an earlier step has not succeeded.
    pub fn begin(&self, digest: &[u8]) -> Result<(), Error> {
        let refuse = |detail: String| {
            Err(Error::new(Code::ERRCODE_OBJECT_IN_USE, "cannot go on with this plan")
                .detail(detail)
                .hint("Nothing has been swapped. Plan again, and run the steps that remain."))
        };
        let check = |plan: &Plan| match plan.pending().first() {
            _ if plan.digest().as_bytes() != digest => {
                refuse("The schema has changed since the plan was made.".to_owned())
            }
            Some(statement) => refuse(format!("This step has not succeeded: {statement}")),
            None => Ok(()),
        };
        self.lock(check).map(drop)
    }

    /// Takes the plan's locks, and returns a survey made while the definitions could not change.
    fn lock(&self, check: impl Fn(&Plan) -> Result<(), Error>) -> Result<PlanInputs, Error> {
        if !Session::current().has_standard_strings {
            return Err(Error::new(
                Code::ERRCODE_OBJECT_IN_USE,
                "cannot adopt while standard_conforming_strings is off",
            )
            .detail("A backslash in a definition would change its meaning.")
            .hint("Set standard_conforming_strings to on."));
        }
        let first = self.look(self.present_id()?);
        let plan = self.plan(&first)?;
        check(&plan)?;
        if self.is_online {
            lock::with_timeout(locks::timeout_ms(), fill::wait_for_older_snapshots);
        }
        // Issuing a real ID proves that this node can, and the mark then keeps later IDs above it.
        let issued = self.layout.decode(snowflake::next_id(
            self.extension,
            &StoredLayout(self.layout.to_bytes()),
            Order::InBackend,
        ));
        let cutover = self.layout.min_id(issued.expect("a new ID decodes").time_ms);
        locks::take(&plan.relations(), self.is_online, || {
            let findings = self.look(cutover);
            check(&self.plan(&findings)?)?;
            Ok(findings)
        })
    }

    fn present_id(&self) -> Result<i64, Error> {
        let id = self.layout.make(clock::now_ms(), 0, 0, 0);
        id.map_err(|cause| snowflake::explain(Refusal::Layout(cause)))
    }

    fn look(&self, cutover: i64) -> PlanInputs {
        let options = Options {
            is_online: self.is_online,
            layout: self.layout,
            qualifier: self.extension.qualifier(),
            search_path: Session::current().search_path,
            cutover,
        };
        PlanInputs(survey::take(&self.scope, cutover), options)
    }

    /// Returns the plan, or an error that lists the obstacles. The SQLSTATE is in class 55, but is
    /// not 55000, which asks the client to retry.
    fn plan<'a>(&self, PlanInputs(survey, options): &'a PlanInputs) -> Result<Plan<'a>, Error> {
        Plan::new(survey, options).map_err(|Obstacle { reasons, hints }| {
            let message = match &self.scope.keys[..] {
                [key] => format!("cannot move column {} to Snowflake IDs", key.name),
                _ => "cannot move these tables to Snowflake IDs".to_owned(),
            };
            let error = Error::new(Code::ERRCODE_OBJECT_IN_USE, message).detail(reasons.join("\n"));
            if hints.is_empty() { error } else { error.hint(hints.join("\n")) }
        })
    }
}

/// Validates a check or foreign key as the table's owner. A plain `VALIDATE CONSTRAINT` would run
/// the owner's functions as the caller, and treat rows that a forced policy hides as missing.
pub fn validate(table: Oid, foreign_key: &str) -> Result<(), Error> {
    #[derive(Deserialize)]
    struct Found {
        statement: String,
        owner: u32,
        is_owned: bool,
    }

    let sql = "SELECT format('ALTER TABLE %s VALIDATE CONSTRAINT %I', conrelid::regclass, conname) AS statement, \
               relowner::bigint AS owner, pg_has_role(relowner, 'USAGE') AS is_owned \
               FROM pg_constraint JOIN pg_class AS c ON c.oid = conrelid \
               WHERE conrelid = $1::oid AND conname = $2::name AND contype IN ('c', 'f')";
    let Found { statement, owner, is_owned } =
        spi::query(sql, &[&table.to_u32().to_string(), foreign_key]).pop().ok_or_else(|| {
            Error::new(
                Code::ERRCODE_UNDEFINED_OBJECT,
                format!("constraint \"{foreign_key}\" does not exist"),
            )
        })?;
    // A caller without the owner's rights runs the statement as itself, and PostgreSQL refuses it.
    let role = if is_owned { owner.into() } else { user::current() };
    user::as_owner(role, || spi::seeing_own_rows(|| spi::execute(&statement)));
    Ok(())
}

/// Reports the plan's warnings, since a caller that selects only the statements would miss them.
fn warn(plan: &Plan) {
    let notes = plan.notes().into_iter().filter(|note| note.is_warning);
    let texts: Vec<_> = notes.map(|note| note.text).collect();
    if texts.is_empty() {
        return;
    }
    let hint = match texts.len().saturating_sub(MAX_WARNINGS) {
        0 => "The note column has these, and other advice.".to_owned(),
        more => format!("The note column has these, and {more} more."),
    };
    Error::new(
        Code::ERRCODE_WARNING,
        "the move to Snowflake IDs may break something that it cannot change",
    )
    .detail(texts[..texts.len().min(MAX_WARNINGS)].join("\n"))
    .hint(hint)
    .report(PgLogLevel::WARNING);
}
