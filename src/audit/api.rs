//! `sequencer_audit()`, which runs every check and returns the findings in order.

use pgrx::iter::SetOfIterator;
use pgrx::pg_extern;

use super::{expressions, node, partitions};
use crate::pg::caller::Caller;
use crate::pg::row::{Row, row};
use crate::pg::text;
use crate::{adopt, horizon, lease};

#[pg_extern(sql = false)]
fn sequencer_audit(caller: Caller<'_>) -> SetOfIterator<'static, Row> {
    let extension = caller.updated_extension();
    let mut findings = node::check(extension);
    findings.extend(lease::audit(extension));
    findings.extend(node::check_citus(extension));
    findings.extend(super::check_sequences());
    findings.extend(expressions::check());
    findings.extend(expressions::check_views());
    findings.extend(partitions::check());
    findings.extend(super::check_serial_lookalikes());
    findings.extend(super::check_keys());
    findings.extend(super::check_published_ulids());
    findings.extend(adopt::audit::check());
    findings.extend(super::check_access(extension));
    findings.extend(horizon::audit(extension));
    findings.sort();
    findings.dedup();
    SetOfIterator::new(findings.into_iter().map(|it| {
        let [object, finding, hint] = [it.object, it.finding, it.hint].map(text::for_client);
        row![it.severity.name(), object, finding, hint]
    }))
}
