//! Making a plan from a survey, checking that it is still current, and running it. Also the step
//! that validates a constraint as its table's owner.

use std::collections::BTreeSet;

use pgrx::PgLogLevel;
use pgrx::pg_sys::Oid;
use sequencer_core::id::excerpt;
use sequencer_core::id::layout::Layout;
use sequencer_core::snowflake::Order;
use sequencer_core::snowflake::Refusal;
use sequencer_rules::adopt::risks::{self, Risk};
use sequencer_rules::adopt::{Obstacle, Options, Phase, Plan, Step, Survey};
use serde::Deserialize;

use super::scope::{Scope, Session};
use super::{fill, locks, survey};
use crate::layout::StoredLayout;
use crate::pg::error::{Code, Error};
use crate::pg::extension::Extension;
use crate::pg::{clock, lock, setting, spi, user};
use crate::snowflake;

pub struct Adoption {
    extension: Extension,
    scope: Scope,
    phase: Phase,
    is_online: bool,
    layout: Layout,
}

/// The survey and the options that a plan is made from.
struct PlanInputs(Survey, Options);

impl Adoption {
    pub fn new(
        extension: Extension,
        scope: Scope,
        phase: Phase,
        is_online: bool,
        layout: Layout,
    ) -> Self {
        Self { extension, scope, phase, is_online, layout }
    }

    pub fn risks(&self) -> Result<Vec<Risk>, Error> {
        let PlanInputs(survey, options) = self.look(self.present_id()?);
        Ok(Plan::risks(&survey, &options))
    }

    /// Returns the plan's steps, unless a risk that is not `accepted` blocks it.
    pub fn script(&self, accepted: &[String]) -> Result<Vec<Step>, Error> {
        let steps = self.vetted_plan(&self.look(self.present_id()?), accepted)?.script();
        if steps.is_empty() {
            Error::new(Code::ERRCODE_SUCCESSFUL_COMPLETION, "there is nothing to do")
                .report(PgLogLevel::NOTICE);
        }
        Ok(steps)
    }

    /// Returns the steps for `snowflake_adopt`, after running them unless this is a dry run.
    pub fn adopt(&self, dry_run: bool) -> Result<Vec<Step>, Error> {
        let mut findings = self.look(self.present_id()?);
        if !dry_run {
            // Refuse before any table is locked.
            self.vetted_plan(&findings, &[])?;
            findings = self.lock(|_| Ok(()))?;
        }
        let steps = self.vetted_plan(&findings, &[])?.inside_transaction();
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
        let cutover =
            if self.scope.keys.is_empty() { first.1.cutover } else { self.issue_cutover() };
        locks::take(&plan.relations(), self.is_online, || {
            let findings = self.look(cutover);
            check(&self.plan(&findings)?)?;
            Ok(findings)
        })
    }

    /// Issuing a real ID proves that this node can, and the mark then keeps later IDs above it.
    fn issue_cutover(&self) -> i64 {
        let id = snowflake::next_id(
            self.extension,
            &StoredLayout(self.layout.to_bytes()),
            Order::InBackend,
        );
        self.layout.min_id(self.layout.decode(id).expect("a new ID decodes").time_ms)
    }

    fn present_id(&self) -> Result<i64, Error> {
        let id = self.layout.make(clock::now_ms(), 0, 0, 0);
        id.map_err(|cause| snowflake::explain(Refusal::Layout(cause)))
    }

    fn look(&self, cutover: i64) -> PlanInputs {
        let options = Options {
            phase: self.phase,
            is_online: self.is_online,
            layout: self.layout,
            qualifier: self.extension.qualifier(),
            search_path: Session::current().search_path,
            cutover,
        };
        PlanInputs(survey::take(self.extension, &self.scope, cutover, self.phase), options)
    }

    fn plan<'a>(&self, PlanInputs(survey, options): &'a PlanInputs) -> Result<Plan<'a>, Error> {
        Plan::new(survey, options).map_err(|obstacle| refuse(&self.refusal(), obstacle))
    }

    /// Like [`plan`](Self::plan), for a new plan. One that has been stored has been through this.
    fn vetted_plan<'a>(
        &self,
        inputs: &'a PlanInputs,
        accepted: &[String],
    ) -> Result<Plan<'a>, Error> {
        let plan = self.plan(inputs)?;
        plan.check_here().map_err(|obstacle| refuse(&self.refusal(), obstacle))?;
        check_risks(&self.refusal(), &Plan::risks(&inputs.0, &inputs.1), self.phase, accepted)?;
        Ok(plan)
    }

    fn refusal(&self) -> String {
        let what = match &self.scope.keys[..] {
            [key] => format!("column {}", key.name),
            _ => "these tables".to_owned(),
        };
        if self.phase.switches() {
            format!("cannot move {what} to Snowflake IDs")
        } else {
            format!("cannot widen {what}")
        }
    }
}

/// The SQLSTATE is in class 55, but is not 55000, which asks the client to retry.
pub fn refuse(message: &str, Obstacle { reasons, hints }: Obstacle) -> Error {
    let error = Error::new(Code::ERRCODE_OBJECT_IN_USE, message).detail(reasons.join("\n"));
    if hints.is_empty() { error } else { error.hint(hints.join("\n")) }
}

/// Fails with a line for each risk that blocks the phase and is not accepted.
pub fn check_risks(
    message: &str,
    risks: &[Risk],
    phase: Phase,
    accepted: &[String],
) -> Result<(), Error> {
    if let Some(unknown) = accepted.iter().find(|it| !risks::NAMES.contains(&it.as_str())) {
        return Err(Error::new(
            Code::ERRCODE_INVALID_PARAMETER_VALUE,
            format!("unknown risk \"{}\"", excerpt(unknown)),
        )
        .hint(format!("The risks are {}.", risks::NAMES.join(", "))));
    }
    let blocking = Vec::from_iter(risks.iter().filter(|risk| risk.stops(phase, accepted)));
    if blocking.is_empty() {
        return Ok(());
    }
    let reasons =
        blocking.iter().map(|Risk { name, detail, hint, .. }| format!("{name}: {detail} {hint}"));
    let names = BTreeSet::from_iter(
        blocking.iter().map(|risk| risk.name).chain(accepted.iter().map(|it| &**it)),
    );
    let accept = format!("pass accept => '{{{}}}'", Vec::from_iter(names).join(","));
    let hint = match phase {
        Phase::Both => "Cure these, or use snowflake_widen() and then snowflake_switch(), which can accept a risk or skip a table. snowflake_adopt_risks() lists the risks as rows.".to_owned(),
        Phase::Remove => format!("Cure these, or {accept}."),
        Phase::Widen | Phase::Switch => format!("Cure these, or {accept}. snowflake_adopt_risks() lists the risks as rows."),
    };
    Err(refuse(message, Obstacle { reasons: reasons.collect(), hints: Vec::new() }).hint(hint))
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
