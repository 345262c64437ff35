//! Adoption's plans, from surveys that are written out here.

mod definitions;
mod locking;
mod obstacles;
mod offline;
mod online;
mod sweep;

use sequencer_rules::adopt::survey::{
    Column, Constraint, Definition, Dependent, Index, IndexConstraint, Key, Kind, OldSequence,
};
use sequencer_rules::adopt::{Options, Plan, Survey};

const SET_DEFAULT: &str = "ALTER TABLE s.t ALTER COLUMN id SET DEFAULT x.snowflake_generate_ordered(\
    'time:41 node:5 slot:5 sequence:12 epoch:2024-01-01 tick:1ms'::x.snowflake_layout)";

fn options(is_online: bool) -> Options {
    let (qualifier, search_path) = ("x.".into(), "s".into());
    Options { is_online, qualifier, search_path, cutover: 77, ..Options::default() }
}

fn narrow(table: &str, name: &str) -> Column {
    let (table, name, schema) = (table.into(), name.into(), "s".into());
    Column {
        table,
        name,
        schema,
        is_narrow: true,
        is_local: true,
        is_owned: true,
        ..Column::default()
    }
}

fn dependent(id: &str, relation: &str, kind: Kind) -> Dependent {
    let (description, relation) = (id.into(), Some(relation.into()));
    Dependent { id: id.into(), description, relation, kind, ..Dependent::default() }
}

fn view(name: &str, needs: &[&str]) -> Dependent {
    let (drop, create) = (format!("DROP VIEW {name}"), format!("CREATE VIEW {name}"));
    let kind = Kind::Definition(Definition { drop, create, ..Definition::default() });
    Dependent { needs: needs.iter().map(|&it| it.into()).collect(), ..dependent(name, name, kind) }
}

/// A `serial` key that nothing refers to.
fn serial() -> Survey {
    let (table, column) = ("s.t".into(), "id".into());
    Survey {
        keys: vec![Key { table, column, is_integer: true, is_generated: true, ..Key::default() }],
        columns: vec![narrow("s.t", "id")],
        sequences: vec![OldSequence { name: "s.t_id_seq".into(), ..OldSequence::default() }],
        ..Survey::default()
    }
}

/// The same as a primary key, which `s.child` references.
fn referenced() -> Survey {
    let index = Index {
        schema: "s".into(),
        name: "t_pkey".into(),
        table: "s.t".into(),
        is_unique: true,
        definition: "USING btree (id)".into(),
        constraint: Some(IndexConstraint {
            keyword: Some("PRIMARY KEY".into()),
            ..Default::default()
        }),
        ..Index::default()
    };
    let foreign_key = Constraint {
        name: "fk".into(),
        table: "s.child".into(),
        definition: "FOREIGN KEY (t_id) REFERENCES s.t(id)".into(),
        is_valid: true,
        references: Some("s.t".into()),
        can_be_unchecked: true,
        ..Constraint::default()
    };
    Survey {
        columns: vec![
            Column { references: vec!["s.t".into()], ..narrow("s.child", "t_id") },
            Column { is_not_null: true, ..narrow("s.t", "id") },
        ],
        dependents: vec![
            dependent("pkey", "s.t", Kind::Index(index)),
            dependent("fk", "s.child", Kind::Constraint(foreign_key)),
        ],
        ..serial()
    }
}

fn statements(survey: &Survey, is_online: bool) -> Vec<String> {
    let steps = Plan::new(survey, &options(is_online)).unwrap().script();
    steps.into_iter().filter_map(|step| step.statement).collect()
}
