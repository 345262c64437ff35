//! Surveys a database for the plan that takes the extension out of it.

use sequencer_rules::adopt::removal::{Generated, Removal};
use sequencer_rules::adopt::risks::Risk;
use sequencer_rules::adopt::{Options, Phase, Step};
use serde::Deserialize;

use super::run::{check_risks, refuse};
use super::scope::{Address, Column, Scope, Session};
use super::survey;
use crate::lease::nodes;
use crate::node::id;
use crate::pg::error::Error;
use crate::pg::extension::Extension;
use crate::pg::spi;

const MESSAGE: &str = "cannot remove sequencer from this database";

#[derive(Deserialize)]
struct Found {
    default_oid: String,
    /// That of the column's root, from which the survey finds all that inherit it.
    #[serde(flatten)]
    address: Address,
    #[serde(flatten)]
    generated: Generated,
}

#[derive(Deserialize)]
struct Described {
    description: String,
}

pub fn script(extension: Extension, accepted: &[String]) -> Result<Vec<Step>, Error> {
    let qualifier = extension.qualifier();
    let defaults: Vec<Found> = spi::survey(include_str!("generated.sql"), &[&qualifier]);
    let oids = spi::json(&Vec::from_iter(defaults.iter().map(|it| &it.default_oid)));
    let others: Vec<Described> = spi::scan(include_str!("others.sql"), &[&oids, &qualifier]);

    // The survey also finds the tables that the caller does not own, or whose code it must not run.
    let mut also: Vec<Column> = spi::scan(ULID_COLUMNS_SQL, &[&qualifier]);
    also.extend(
        defaults.iter().map(|it| Column { address: it.address.clone(), name: String::new() }),
    );
    let found = survey::take(extension, &Scope { also, ..Scope::default() }, 0, Phase::Remove);
    let search_path = Session::current().search_path;
    let options = Options { phase: Phase::Remove, qualifier, search_path, ..Options::default() };

    let generated = Vec::from_iter(defaults.into_iter().map(|it| it.generated));
    let others = Vec::from_iter(others.into_iter().map(|it| it.description));
    let removal = Removal { survey: &found, options: &options, generated: &generated };
    removal.check(&others).map_err(|it| refuse(MESSAGE, it))?;
    check_risks(
        MESSAGE,
        &[removal.risks(), other_writers(extension, &oids)].concat(),
        Phase::Remove,
        accepted,
    )?;
    Ok(removal.script(accepted))
}

/// Returns the signs that other servers or services write to these tables. `defaults` has their OIDs.
fn other_writers(extension: Extension, defaults: &str) -> Vec<Risk> {
    let settings = [
        (!id::get().is_ok_and(|it| it.is_unset() && it.number() == 0), "sequencer.node_id"),
        (!matches!(nodes::get(extension), Ok(None)), "sequencer.lease_nodes"),
    ];
    let settings =
        settings.into_iter().filter(|it| it.0).map(|(_, name)| (name.to_owned(), "is set"));
    let stripes = spi::scan(STRIPES_SQL, &[defaults])
        .into_iter()
        .map(|Described { description }| (description, "has a stripe"));
    let risk = |(object, sign): (String, &str)| {
        let detail = format!(
            "{object} {sign}, so there may be other writers, whose identities would collide with these."
        );
        Risk::new(
            "other_writers",
            Phase::Remove,
            &object,
            detail,
            "Stop the other writers, or give each identity its own range afterwards.",
        )
    };
    settings.chain(stripes).map(risk).collect()
}

/// The tables' columns of type `ulid`. $1 qualifies its name.
const ULID_COLUMNS_SQL: &str = "
    SELECT c.tableoid AS classid, c.oid AS objid, a.attnum AS objsubid, '' AS name
    FROM pg_attribute AS a JOIN pg_class AS c ON c.oid = a.attrelid
    WHERE a.atttypid = ($1 || 'ulid')::regtype AND c.relkind IN ('r', 'p')";

/// The sequences with a stripe that the defaults $1 draw from.
const STRIPES_SQL: &str = "
    SELECT DISTINCT seqrelid::regclass::text AS description
    FROM pg_depend JOIN pg_sequence ON refclassid = 'pg_class'::regclass AND refobjid = seqrelid
    WHERE classid = 'pg_attrdef'::regclass AND objid IN (SELECT json_array_elements_text($1::json)::oid) AND seqincrement <> 1";
