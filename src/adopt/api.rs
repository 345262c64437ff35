//! The SQL functions that adopt keys, and those that a plan's steps call.

use pgrx::iter::SetOfIterator;
use pgrx::pg_extern;
use pgrx::pg_sys::Oid;
use sequencer_core::id::layout::Layout;
use sequencer_rules::adopt::{Lock, Phase, Step};

use super::run::{self, Adoption};
use super::scope::Scope;
use super::{fill, locks, removal};
use crate::layout::SnowflakeLayout;
use crate::pg::caller::Caller;
use crate::pg::datum::{Name, Names};
use crate::pg::error::{Error, required};
use crate::pg::row::{Row, row};
use crate::pg::text;

#[pg_extern(sql = false)]
fn snowflake_adopt(
    table: Oid,
    column: Name,
    dry_run: bool,
    layout: SnowflakeLayout,
    caller: Caller<'_>,
) -> SetOfIterator<'static, Row> {
    let steps = Scope::of_column(table, &column.0).and_then(|scope| {
        Adoption::new(caller.updated_extension(), scope, Phase::Both, false, layout.0)
            .adopt(dry_run)
    });
    rows(steps)
}

#[pg_extern(sql = false)]
fn snowflake_adopt_schema(
    schemas: Option<Names<'_>>,
    tables: Option<Names<'_>>,
    also: Option<Names<'_>>,
    online: Option<bool>,
    layout: Option<SnowflakeLayout>,
    caller: Caller<'_>,
) -> SetOfIterator<'static, Row> {
    let (online, layout) = (required(online, "online"), required(layout, "layout").0);
    let scope = scope(schemas, tables, also, None);
    rows(Adoption::new(caller.updated_extension(), scope, Phase::Both, online, layout).script(&[]))
}

#[pg_extern(sql = false)]
fn snowflake_widen(
    schemas: Option<Names<'_>>,
    tables: Option<Names<'_>>,
    also: Option<Names<'_>>,
    online: Option<bool>,
    skip: Option<Names<'_>>,
    accept: Option<Names<'_>>,
    caller: Caller<'_>,
) -> SetOfIterator<'static, Row> {
    let (online, scope) = (required(online, "online"), scope(schemas, tables, also, skip));
    let adoption =
        Adoption::new(caller.updated_extension(), scope, Phase::Widen, online, Layout::default());
    rows(adoption.script(&read(accept, "accept").unwrap_or_default()))
}

#[pg_extern(sql = false)]
fn snowflake_switch(
    schemas: Option<Names<'_>>,
    tables: Option<Names<'_>>,
    layout: Option<SnowflakeLayout>,
    skip: Option<Names<'_>>,
    accept: Option<Names<'_>>,
    caller: Caller<'_>,
) -> SetOfIterator<'static, Row> {
    let (layout, scope) = (required(layout, "layout").0, scope(schemas, tables, None, skip));
    // The switch reads no row, so it is always one short step, as the swap of an online plan is.
    let adoption = Adoption::new(caller.updated_extension(), scope, Phase::Switch, true, layout);
    rows(adoption.script(&read(accept, "accept").unwrap_or_default()))
}

#[pg_extern(sql = false)]
fn snowflake_adopt_risks(
    schemas: Option<Names<'_>>,
    tables: Option<Names<'_>>,
    also: Option<Names<'_>>,
    online: Option<bool>,
    skip: Option<Names<'_>>,
    caller: Caller<'_>,
) -> SetOfIterator<'static, Row> {
    let (online, scope) = (required(online, "online"), scope(schemas, tables, also, skip));
    let adoption =
        Adoption::new(caller.updated_extension(), scope, Phase::Both, online, Layout::default());
    let risks = adoption.risks().unwrap_or_else(|error| error.raise());
    SetOfIterator::new(risks.into_iter().map(|it| {
        let [object, detail, hint] = [it.object, it.detail, it.hint].map(text::for_client);
        row![it.name, it.phase.name(), object, it.blocks, detail, hint]
    }))
}

#[pg_extern(sql = false)]
fn sequencer_removal_plan(
    accept: Option<Names<'_>>,
    caller: Caller<'_>,
) -> SetOfIterator<'static, Row> {
    rows(removal::script(caller.updated_extension(), &read(accept, "accept").unwrap_or_default()))
}

#[pg_extern(sql = false)]
fn snowflake_adopt_begin(
    keys: Option<Names<'_>>,
    also: Option<Names<'_>>,
    online: Option<bool>,
    digest: Option<&[u8]>,
    layout: Option<SnowflakeLayout>,
    caller: Caller<'_>,
) {
    let (online, layout) = (required(online, "online"), required(layout, "layout").0);
    if !online {
        locks::require_all_statements();
    }
    let (keys, also) = (names(keys, "keys"), names(also, "also"));
    let digest = required(digest, "digest");
    Scope::of_names(&keys, &also)
        .and_then(|scope| {
            Adoption::new(caller.updated_extension(), scope, Phase::Both, online, layout)
                .begin(digest)
        })
        .unwrap_or_else(|error| error.raise());
}

#[pg_extern(sql = false)]
fn snowflake_adopt_lock(relations: Option<Names<'_>>) {
    let relations = names(relations, "relations");
    locks::take(&relations, true, || Ok(())).unwrap_or_else(|error| error.raise());
}

#[pg_extern(sql = false)]
fn snowflake_adopt_fill(
    table: Option<Oid>,
    columns: Option<Names<'_>>,
    shadows: Option<Names<'_>>,
    caller: Caller<'_>,
) {
    fill::fill(caller, required(table, "tbl"), names(columns, "cols"), names(shadows, "shadows"));
}

#[pg_extern(sql = false)]
fn snowflake_adopt_validate(table: Option<Oid>, foreign_key: Option<Name>) {
    run::validate(required(table, "tbl"), &required(foreign_key, "foreign_key").0)
        .unwrap_or_else(|error| error.raise());
}

fn scope(
    schemas: Option<Names<'_>>,
    tables: Option<Names<'_>>,
    also: Option<Names<'_>>,
    skip: Option<Names<'_>>,
) -> Scope {
    let [also, skip] =
        [(also, "also"), (skip, "skip")].map(|(names, what)| read(names, what).unwrap_or_default());
    Scope::of_tables(read(schemas, "schemas"), read(tables, "tables"), &also, &skip)
        .unwrap_or_else(|error| error.raise())
}

fn read(names: Option<Names<'_>>, what: &str) -> Option<Vec<String>> {
    Some(names?.read(what).unwrap_or_else(|error| error.raise()))
}

fn names(names: Option<Names<'_>>, what: &str) -> Vec<String> {
    required(read(names, what), what)
}

fn rows(steps: Result<Vec<Step>, Error>) -> SetOfIterator<'static, Row> {
    let numbered = (1_i32..).zip(steps.unwrap_or_else(|error| error.raise()));
    SetOfIterator::new(numbered.map(|(number, Step { statement, lock, rewrites, note })| {
        row![number, statement, lock.map(Lock::name), rewrites, text::for_client(note)]
    }))
}
