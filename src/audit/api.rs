//! Auditing a database.

use pgrx::iter::SetOfIterator;
use pgrx::pg_extern;

use super::{
    access, citus, expressions, false_serials, horizon, keys, leases, node, partitions, sequences,
    views,
};
use crate::pg::caller::Caller;
use crate::pg::row::{Row, row};
use crate::pg::text;

#[pg_extern(sql = false)]
fn sequencer_audit(caller: Caller<'_>) -> SetOfIterator<'static, Row> {
    let extension = caller.updated_extension();
    let mut findings = node::check(extension);
    findings.extend(leases::check(extension));
    findings.extend(citus::check(extension));
    findings.extend(sequences::check());
    findings.extend(expressions::check());
    findings.extend(views::check());
    findings.extend(partitions::check());
    findings.extend(false_serials::check());
    findings.extend(keys::check());
    findings.extend(access::check(extension));
    findings.extend(horizon::check(extension));
    findings.sort();
    findings.dedup();
    SetOfIterator::new(findings.into_iter().map(|it| {
        let [object, finding, hint] = [it.object, it.finding, it.hint].map(text::for_client);
        row![it.severity.name(), object, finding, hint]
    }))
}
