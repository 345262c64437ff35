//! Taking the survey from the catalogs. A query about given objects takes their addresses as JSON.

use std::collections::HashMap;

use sequencer_core::node::settings::NodeId;
use sequencer_rules::adopt::Phase;
use sequencer_rules::adopt::scaffold::{PATTERN, REMINDER};
use sequencer_rules::adopt::survey::{
    Blockers, Column, Dependent, Key, Kind, Survey, SuspectedReference, Unfinished,
};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::scope::{Address, Scope};
use crate::node::{citus, id};
use crate::pg::extension::Extension;
use crate::pg::spi::{self, json};
use crate::pg::{subtransaction, user};
use crate::planner::nodes::functions::Function;

/// A query's row about one object, with the object's address.
#[derive(Deserialize)]
struct About<T> {
    #[serde(flatten)]
    address: Address,
    #[serde(flatten)]
    facts: T,
}

/// More facts about an object from a further query, and the blockers that this query found.
#[derive(Deserialize)]
struct Part<T> {
    #[serde(flatten)]
    found: Blockers,
    #[serde(flatten)]
    part: T,
}

#[derive(Deserialize)]
struct RestoreStatements {
    restore_statements: Vec<String>,
}

/// Why the caller must leave the plan to another role.
#[derive(Deserialize)]
struct ForeignCode {
    reason: String,
}

/// Takes the survey, and keeps no lock. Reads each key's highest value, unless the key's type keeps
/// it below `cutover`.
pub fn take(extension: Extension, scope: &Scope, cutover: i64, phase: Phase) -> Survey {
    subtransaction::discarding(|| {
        let keys = json(&Vec::from_iter(scope.keys.iter().map(|key| &key.address)));
        let seeds =
            json(&Vec::from_iter(scope.keys.iter().chain(&scope.also).map(|it| &it.address)));
        let narrow_types = match phase {
            Phase::Remove => {
                format!("{{{}}}", spi::json(&format!("{}ulid", extension.qualifier())))
            }
            _ => "{int2,int4}".to_owned(),
        };
        let columns: Vec<About<Column>> =
            spi::survey(include_str!("columns.sql"), &[&seeds, PATTERN, &narrow_types]);
        let holders = json(&Vec::from_iter(columns.iter().map(|it| &it.address)));
        let narrow: Vec<_> =
            columns.iter().filter(|it| it.facts.is_narrow).map(|it| &it.address).collect();
        let narrow_json = json(&narrow);
        let dependents: Vec<About<Dependent>> =
            spi::survey(include_str!("dependents.sql"), &[&narrow_json, PATTERN]);
        let objects: Vec<_> = dependents.iter().map(|it| &it.address).collect();
        let (objects_json, all) = (json(&objects), json(&[narrow, objects].concat()));

        let mut restore_statements =
            by_address::<RestoreStatements>(include_str!("restore_statements.sql"), &all);
        let mut kinds = HashMap::new();
        for sql in [
            include_str!("indexes.sql"),
            include_str!("constraints.sql"),
            include_str!("generated.sql"),
            include_str!("definitions.sql"),
        ] {
            kinds.extend(by_address::<Kind>(sql, &objects_json));
        }
        let tables = scope.tables.iter().chain(scope.also.iter().map(|it| &it.address.objid));
        let unfinished: Vec<About<Unfinished>> = spi::survey(
            include_str!("unfinished.sql"),
            &[&json(&Vec::from_iter(tables)), REMINDER],
        );
        let touched = columns
            .iter()
            .map(|it| &it.address)
            .chain(dependents.iter().map(|it| &it.address))
            .chain(unfinished.iter().map(|it| &it.address));
        let foreign_code: Vec<ForeignCode> =
            spi::survey(include_str!("foreign_code.sql"), &[&json(&Vec::from_iter(touched))]);

        let mut restore = |address: &Address, found: &mut Blockers| {
            join(restore_statements.remove(address), found)
                .map(|it| it.restore_statements)
                .unwrap_or_default()
        };
        let columns = columns.into_iter().map(|About { address, facts: mut column }| {
            // Offline, the column is not replaced, so these blockers apply only online.
            let mut found = Blockers::default();
            column.restore_statements = restore(&address, &mut found);
            column.blockers.online_blockers.extend(found.blockers);
            column
        });
        let columns = columns.collect();
        let dependents = dependents.into_iter().map(|About { address, facts: mut dependent }| {
            dependent.restore_statements = restore(&address, &mut dependent.blockers);
            dependent.kind =
                join(kinds.remove(&address), &mut dependent.blockers).unwrap_or_default();
            dependent
        });

        Survey {
            keys: read_keys(extension, &keys, cutover, foreign_code.is_empty()),
            foreign_code: foreign_code.into_iter().map(|it| it.reason).collect(),
            also: scope.also.iter().map(|column| column.name.clone()).collect(),
            skipped_serials: scope.skipped_serials.clone(),
            columns,
            dependents: dependents.collect(),
            sequences: spi::survey(include_str!("sequences.sql"), &[&keys]),
            routines: spi::survey(include_str!("routines.sql"), &[&all, PATTERN, &holders]),
            uses: spi::survey(include_str!("uses.sql"), &[&holders, PATTERN]),
            surroundings: spi::query(
                include_str!("surroundings.sql"),
                &[&json(&id::get().is_ok_and(NodeId::is_unset))],
            )
            .remove(0),
            narrow_parameters: spi::survey(NARROW_PARAMETERS_SQL, &[]),
            shadowing_overloads: spi::survey(SHADOWING_OVERLOADS_SQL, &[]),
            suspected_references: suspected_references(),
            scaffolding: spi::survey(include_str!("scaffolding.sql"), &[&narrow_json, PATTERN]),
            unfinished: unfinished.into_iter().map(|it| it.facts).collect(),
            citus_columns: if citus::is_installed() {
                spi::survey(include_str!("citus.sql"), &[])
            } else {
                Vec::new()
            },
        }
    })
}

pub fn suspected_references() -> Vec<SuspectedReference> {
    spi::survey(include_str!("suspected_references.sql"), &[])
}

fn by_address<T: DeserializeOwned>(sql: &str, objects: &str) -> HashMap<Address, Part<T>> {
    let rows = spi::survey::<About<Part<T>>>(sql, &[objects]);
    rows.into_iter().map(|row| (row.address, row.facts)).collect()
}

fn join<T>(part: Option<Part<T>>, all: &mut Blockers) -> Option<T> {
    let Part { found, part } = part?;
    all.blockers.extend(found.blockers);
    all.online_blockers.extend(found.online_blockers);
    Some(part)
}

fn read_keys(extension: Extension, addresses: &str, cutover: i64, may_read_rows: bool) -> Vec<Key> {
    #[derive(Deserialize)]
    struct Found {
        #[serde(flatten)]
        key: Key,
        owner: u32,
        is_owned: bool,
        /// The functions in its default.
        default_calls: Vec<u32>,
    }

    #[derive(Deserialize)]
    struct Highest {
        max: Option<i64>,
    }

    let complete = |Found { mut key, owner, is_owned, default_calls }| {
        let mut functions = default_calls.into_iter().filter_map(|oid| Function::find(oid.into()));
        key.is_adopted = functions.any(|function| function.generates_snowflakes());
        let may_overlap = !key.is_narrow || cutover <= i64::from(i32::MAX);
        if may_read_rows && is_owned && key.is_integer && !key.is_adopted && may_overlap {
            let sql = format!("SELECT max({}) FROM {}", key.column, key.table);
            // Planning the query can run the owner's functions, such as those in an index.
            let read = || user::as_owner(owner.into(), || spi::query::<Highest>(&sql, &[])[0].max);
            key.highest = subtransaction::discarding(read);
        }
        key
    };
    let schema = extension.schema().to_u32().to_string();
    spi::survey(include_str!("keys.sql"), &[addresses, &schema]).into_iter().map(complete).collect()
}

/// The argument positions at which a function takes a narrow integer, and no function of the same
/// name and number of arguments takes a `bigint`.
const NARROW_PARAMETERS_SQL: &str = r#"
    SELECT concat(nullif(pronamespace, 'pg_catalog'::regnamespace)::regnamespace || '.', quote_ident(proname)) AS function,
           place - 1 AS place, arguments
    FROM pg_proc, unnest(proargtypes) WITH ORDINALITY AS parameter (type, place),
         generate_series((pronargs - pronargdefaults)::int, pronargs::int) AS arguments
    GROUP BY pronamespace, proname, place, arguments
    HAVING bool_or(type IN ('int2'::regtype, 'int4'::regtype))
       AND NOT bool_or(type = ANY ('{int8,numeric,float4,float8,"\"any\"",anyelement,anynonarray,anycompatible}'::regtype[]))"#;

/// Other roles' operators that take a `bigint`, and their functions that do and share a built-in's
/// name. An expression that is parsed again for a wider column could resolve to one of them.
const SHADOWING_OVERLOADS_SQL: &str = "
    SELECT usage, pg_describe_object(classid, objid, 0) AS description
    FROM (
        SELECT tableoid, oid, proowner, quote_ident(proname) || '(' FROM pg_proc AS p
        WHERE oid >= 16384 AND 'int8'::regtype = ANY (proargtypes)
          AND EXISTS (SELECT FROM pg_proc WHERE proname = p.proname AND pronamespace = 'pg_catalog'::regnamespace)
        UNION ALL
        SELECT tableoid, oid, oprowner, ' ' || oprname || ' ' FROM pg_operator
        WHERE oid >= 16384 AND 'int8'::regtype IN (oprleft, oprright)
    ) AS overload (classid, objid, owner, usage)
    JOIN pg_roles AS r ON r.oid = owner
    WHERE NOT r.rolsuper AND r.rolname <> current_user";
