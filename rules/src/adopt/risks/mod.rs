//! The ways in which a plan that succeeds could still break the application. Each has a cure, or can
//! be accepted. This file has those that the catalogs show plainly.

pub mod narrow_columns;
mod narrow_uses;
mod risk;

pub use risk::{NAMES, Risk};
use sequencer_core::id::time::YEAR_MS;

use super::definition::{self, unqualified};
use super::subject::Phase::{Both, Switch, Widen};
use super::subject::{Options, Subject, distinct, grouped};
use super::survey::{Column, Dependent, Key, Kind};
use super::{defaults, routines, scaffold, sql};
use crate::time_limit::{self, SERIAL_LIMIT};

/// Returns the risks of both phases, those of widening first and those that block before the others.
pub fn all(subject: &Subject) -> Vec<Risk> {
    let finders = [
        column_order,
        change_feeds,
        refreshes,
        frameworks,
        narrow_columns::risks,
        narrow_uses::risks,
        sequence_uses,
        partitions,
        privileges,
        node_ids,
        serial_times,
    ];
    let mut risks = Vec::from_iter(finders.into_iter().flat_map(|find| find(subject)));
    risks.sort_by_key(|risk| (!risk.blocks, risk.phase != Widen));
    risks
}

fn column_order(subject: &Subject) -> Vec<Risk> {
    const HINT: &str =
        "Make every INSERT and COPY name its columns, and let no code read a row by position.";
    let is_online = subject.options.is_online;
    let moves = |column: &&Column| {
        let stays =
            |name: &String| subject.column(&column.table, name).is_none_or(|it| !it.is_narrow);
        is_online && column.ancestors.is_empty() && column.later_columns.iter().any(stays)
    };
    let generated = subject.survey.dependents.iter().filter_map(|it| match &it.kind {
        Kind::GeneratedColumn { name, .. } if !it.is_inherited => {
            Some((it.relation.as_ref()?, name))
        }
        _ => None,
    });
    let moved = subject.narrow().filter(moves).map(|it| (&it.table, &it.name)).chain(generated);
    let tables = grouped(moved, |it| it.0).into_iter().map(|columns| {
        let (table, names) = (columns[0].0, Vec::from_iter(columns.iter().map(|it| &**it.1)).join(", "));
        let detail = format!("These columns move to the end of {table}: {names}. An INSERT with no column list would store its values in the wrong columns.");
        Risk::new("column_order", Widen, table, detail, HINT)
    });
    let functions = routines::that_go_by_position(subject).into_iter().filter(|_| is_online).map(|it| {
        let detail = format!("Function {} may build or copy rows by position. A row gains shadows with the first step, and a new order with the swap.", it.name);
        Risk::new("column_order", Widen, &it.name, detail, "Make it assign fields by name, or widen offline.")
    });
    tables.chain(functions).collect()
}

fn change_feeds(subject: &Subject) -> Vec<Risk> {
    let is_online = subject.options.is_online;
    let published = subject.narrow().filter(|column| !column.publications.is_empty());
    let origins = published.filter_map(|column| subject.column(column.origin(), &column.name));
    let tables = grouped(distinct(origins, |it| it.full_name()), |it| &it.table).into_iter().map(|columns| {
        let table = &columns[0].table;
        let alter = |action: fn(&Column) -> String| {
            format!("ALTER TABLE {table} {};", Vec::from_iter(columns.iter().map(|it| action(it))).join(", "))
        };
        let mut detail = format!("Table {table} is published. A subscriber that is not widened stops at the first large ID.");
        let mut hint = format!("First run this on each subscriber: {}", alter(|it| format!("ALTER COLUMN {} TYPE bigint", it.name)));
        if is_online {
            detail += " Subscribers also see the fill as an update of every row.";
            hint += &format!(
                " {} Once it has caught up with the swap, run: {}",
                alter(|it| format!("ADD COLUMN IF NOT EXISTS {} bigint", scaffold::shadow(it))),
                alter(|it| format!("DROP COLUMN IF EXISTS {}", scaffold::shadow(it)))
            );
        }
        Risk::new("change_feed", Widen, table, detail, hint)
    });
    let is_filling = is_online && subject.narrow().next().is_some();
    let slots = subject.survey.surroundings.logical_slots.iter().filter(|_| is_filling).map(|slot| {
        let detail = format!("Logical replication slot {slot} may see the fill as an update of every row.");
        Risk::new("change_feed", Widen, slot, detail, "Make sure that its consumer can take that and the shadow columns, or widen offline.")
    });
    tables.chain(slots).collect()
}

pub(super) fn refreshes(subject: &Subject) -> Vec<Risk> {
    let mut hint = "If it is kept as a snapshot, first copy it into a table.".to_owned();
    if subject.survey.columns.iter().any(|column| column.has_row_security) {
        hint += " It is filled as its owner, under row security, so first set whatever the policies read.";
    }
    let views = subject.definitions().into_iter().filter(|(_, view)| view.is_populated);
    let risk = |(view, _): (&Dependent, _)| {
        let detail = format!("The {} is filled again, and loses what it held.", view.description);
        Some(Risk::new("refresh", Widen, view.relation.as_ref()?, detail, &hint))
    };
    views.filter_map(risk).collect()
}

fn frameworks(subject: &Subject) -> Vec<Risk> {
    let surroundings = &subject.survey.surroundings;
    let of_django = |&Key { ref table, ref column, is_narrow, .. }: &Key| {
        let schema = &subject.column(table, column)?.schema;
        let is_own = ["auth_", "django_"].iter().any(|it| unqualified(table).starts_with(it));
        let risk = if is_own {
            let detail = format!(
                "Table {table} is Django's own. Django takes its key for an integer, and finds no row with a larger ID."
            );
            Risk::new("framework", Switch, table, detail, "Name the table in skip.")
        } else {
            let detail = format!(
                "Django may take the key of {table} for an integer. It then finds no row with a larger ID, and exclude(pk=...) leaves none out."
            );
            let hint =
                "Change the model's key to a BigAutoField, and deploy that before the switch.";
            Risk::new("framework", Widen, table, detail, hint)
        };
        (surroundings.django_schemas.contains(schema) && (is_own || is_narrow)).then_some(risk)
    };
    let of_rails = subject.narrow().next().filter(|_| surroundings.has_rails && !subject.switched.is_empty()).map(|_| {
        let detail = "Rails caches the types of columns, so a running process would fail on every new ID.";
        Risk::new("framework", Both, "ar_internal_metadata", detail, "Run snowflake_widen(), restart the application, and then run snowflake_switch().")
    });
    subject.survey.keys.iter().filter_map(of_django).chain(of_rails).collect()
}

fn sequence_uses(subject: &Subject) -> Vec<Risk> {
    const RETURNING: &str = "Make it read the new ID with INSERT ... RETURNING.";
    let mut risks = Vec::new();
    let mut add = |user: &str, what: String, hint: &str| {
        risks.push(Risk::new("sequence_use", Switch, user, format!("The {user} {what}"), hint));
    };
    for sequence in &subject.survey.sequences {
        if sequence.is_only_named {
            let what = "was made by hand and is named as text, so the application may call currval() of it. That will fail.";
            add(
                &format!("sequence {}", sequence.name),
                what.to_owned(),
                "Make the application read new IDs with INSERT ... RETURNING.",
            );
        }
        for user in &sequence.named_by {
            add(
                user,
                format!("uses sequence {} by its name, which will be gone.", sequence.name),
                "Make it read the new ID with INSERT ... RETURNING, or call the generator.",
            );
        }
        for user in &sequence.needed_by {
            add(
                user,
                format!(
                    "draws from sequence {}, which the key will no longer use. The sequence gets another name.",
                    sequence.name
                ),
                "Adopt that column too, or give it a sequence of its own.",
            );
        }
    }
    let keys = Vec::from_iter(subject.survey.keys.iter().map(|key| &*key.table));
    let finds_sequence = "looks up a key's sequence, and will get null.";
    for (routine, tables) in routines::with_relations(subject, keys.iter().copied()) {
        if (routine.sees_ids || !tables.is_empty())
            && routine.body.to_ascii_lowercase().contains("pg_get_serial_sequence")
        {
            add(&format!("function {}", routine.name), finds_sequence.to_owned(), RETURNING);
        }
    }
    for user in &subject.survey.surroundings.sequence_finders {
        if keys.iter().any(|table| {
            routines::words(&user.definition).any(|word| word == sql::unquote(unqualified(table)))
        }) {
            add(&user.description, finds_sequence.to_owned(), RETURNING);
        }
    }
    // As in `SELECT last_value FROM orders_id_seq`.
    for (routine, sequences) in
        routines::with_relations(subject, subject.survey.sequences.iter().map(|it| &*it.name))
    {
        for sequence in sequences {
            add(
                &format!("function {}", routine.name),
                format!("reads sequence {sequence}, which will be gone."),
                RETURNING,
            );
        }
    }
    for user in
        subject.survey.surroundings.lastval_users.iter().filter(|_| !subject.survey.keys.is_empty())
    {
        add(
            user,
            "calls lastval(), which will give the value of some other sequence.".to_owned(),
            RETURNING,
        );
    }
    distinct(risks, |risk| risk.object.clone())
}

fn partitions(subject: &Subject) -> Vec<Risk> {
    let cutover = subject.options.cutover;
    let lacks_room = |column: &&Column| {
        let takes_all = |bound: &String| definition::bound_takes_all_from(bound, cutover);
        column.bounds.as_ref().is_some_and(|bounds| !bounds.iter().any(takes_all))
    };
    let risk = |Column { table, name, .. }: &Column| {
        let detail = format!(
            "Table {table} is partitioned by {name}, and has no partition for all the new IDs."
        );
        let hint = format!(
            "Add one for the values from {cutover} up. Or accept this, and call sequencer_maintain_partitions() right after the switch, in its transaction."
        );
        Risk::new("partition", Switch, table, detail, hint)
    };
    subject.survey.columns.iter().filter(lacks_room).map(risk).collect()
}

fn privileges(subject: &Subject) -> Vec<Risk> {
    let risk = |Key { table, roles_without_generator, .. }: &Key| {
        let (roles, qualifier) = (roles_without_generator.join(", "), &subject.options.qualifier);
        let detail = format!(
            "These roles can insert into {table}, but cannot execute the generator: {roles}."
        );
        let hint = format!(
            "Have a superuser run GRANT EXECUTE ON FUNCTION {qualifier}{} TO {roles}.",
            defaults::GENERATOR
        );
        (!roles.is_empty()).then(|| Risk::new("privilege", Switch, table, detail, hint))
    };
    subject.survey.keys.iter().filter_map(risk).collect()
}

fn node_ids(subject: &Subject) -> Vec<Risk> {
    let risk = |setting: &String| {
        let detail = format!(
            "This server has a node number in {setting}, but sequencer has none, so every server would be node 0."
        );
        Risk::new(
            "node_id",
            Switch,
            setting,
            detail,
            "Have a superuser give each server that number as its sequencer.node_id.",
        )
    };
    subject.survey.surroundings.foreign_node_ids.iter().map(risk).collect()
}

fn serial_times(subject: &Subject) -> Vec<Risk> {
    let Options { layout, cutover, .. } = subject.options;
    // Values that decode to a later time than this came from another Snowflake generator.
    let first_real = layout.min_id(layout.epoch_ms() + YEAR_MS);
    let is_unknown = |key: &&Key| match key.highest {
        Some(highest) if highest >= first_real => false,
        Some(highest) if highest >= SERIAL_LIMIT => true,
        highest => (highest.is_some() || key.is_narrow) && !time_limit::has_passed_serials(layout),
    };
    let risk = |Key { table, column, .. }: &Key| {
        let detail = format!(
            "The old values of {table}.{column} will decode to wrong times, and the layout check cannot tell them from IDs. A DELETE of old rows would take them all."
        );
        let hint = format!("Add AND {column} >= {cutover} to every condition on the key's time.");
        Risk::new("serial_times", Switch, table, detail, hint)
    };
    subject.survey.keys.iter().filter(is_unknown).map(risk).collect()
}
