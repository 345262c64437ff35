//! A plan's warnings and advice: what the catalogs cannot decide, and a person must check.

pub mod routines;
mod suspected_references;

use super::subject::{Subject, distinct, grouped};
use super::survey::{Column, Kind};
use super::{definition, scaffold, sql};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Note {
    pub text: String,
    /// Whether something is likely to break if nobody reads the note.
    pub is_warning: bool,
}

pub fn all(subject: &Subject) -> Vec<Note> {
    let (likely_columns, possible_columns) = suspected_references::notes(subject);
    let (likely_routines, possible_routines) = routines::that_need_bigint(subject);
    let (views, has_policies) = materialized_views(subject);
    let (guarded_views, views) =
        if has_policies { (views, Vec::new()) } else { (Vec::new(), views) };
    let warnings = [
        subscribers(subject),
        partitions(subject),
        routines::that_go_by_position(subject),
        likely_routines,
        likely_columns,
        narrowing_casts(subject),
        guarded_views,
    ];
    let advice = [
        possible_routines,
        possible_columns,
        expressions(subject),
        routines::that_cannot_be_altered(subject),
        sequences(subject),
        reordering(subject),
        views,
        during_online_plan(subject),
        rehearsal(subject),
        prepared_statements(subject),
    ];
    let notes = |texts: Vec<String>, is_warning| {
        texts.into_iter().map(move |text| Note { text, is_warning })
    };
    notes(warnings.concat(), true).chain(notes(advice.concat(), false)).collect()
}

pub fn subscribers(subject: &Subject) -> Vec<String> {
    let published = || subject.narrow().filter(|column| !column.publications.is_empty());
    let publications =
        distinct(published().flat_map(|it| &it.publications).cloned(), String::clone);
    if publications.is_empty() {
        return Vec::new();
    }
    let origins = published().filter_map(|column| subject.column(column.origin(), &column.name));
    let tables = grouped(distinct(origins, |it| it.full_name()), |it| it.table.clone());
    let alter = |action: &dyn Fn(&Column) -> String| -> String {
        let statement = |columns: &Vec<&Column>| {
            let actions: Vec<_> = columns.iter().map(|column| action(column)).collect();
            format!("\nALTER TABLE {} {};", columns[0].table, actions.join(", "))
        };
        tables.iter().map(statement).collect()
    };
    let names = tables.iter().flatten().map(|column| sql::literal(&column.full_name()));
    let widen = format!(
        "Subscribers of {} must be widened first, or they stop. If views are in the way on one, \
         run snowflake_adopt_schema(tables => '{{}}', also => ARRAY[{}]) there. Otherwise run:{}",
        publications.join(", "),
        Vec::from_iter(names).join(", "),
        alter(&|it| format!("ALTER COLUMN {} TYPE bigint", it.name))
    );
    if !subject.options.is_online {
        return vec![widen];
    }
    let add = alter(&|it| format!("ADD COLUMN IF NOT EXISTS {} bigint", scaffold::shadow(it)));
    let drop = alter(&|it| format!("DROP COLUMN IF EXISTS {}", scaffold::shadow(it)));
    vec![
        widen,
        format!("Once a subscriber is wide, and still before this plan, run there:{add}"),
        format!("Once a subscriber has caught up with the swap, run there:{drop}"),
    ]
}

pub fn partitions(subject: &Subject) -> Vec<String> {
    let cutover = subject.options.cutover;
    let lacks_room = |column: &&Column| {
        let takes_all = |bound: &String| definition::bound_takes_all_from(bound, cutover);
        column.bounds.as_ref().is_some_and(|bounds| !bounds.iter().any(takes_all))
    };
    let note = |Column { table, name, .. }: &Column| {
        format!(
            "Table {table} is partitioned by {name}, and needs a partition for the new IDs, from {cutover} up."
        )
    };
    subject.survey.columns.iter().filter(lacks_room).map(note).collect()
}

pub fn narrowing_casts(subject: &Subject) -> Vec<String> {
    // As in `owner_id = current_setting('app.user')::integer`.
    let casts_something = |text: &str| text.contains(")::integer") || text.contains(")::smallint");
    let dependents = subject.survey.dependents.iter().filter(|it| !it.is_inherited).filter_map(|it| {
        let (description, text) = (&it.description, it.kind.text());
        let mut narrowed = definition::narrowed_columns(text).into_iter();
        match narrowed.find(|column| it.narrow_names.iter().any(|name| name == column)) {
            Some(column) => Some(format!("The {description} casts or pads {column} to a size that the new IDs do not fit.")),
            None if text.starts_with("CREATE POLICY") && casts_something(text) => {
                Some(format!("The {description} casts a value to a narrow integer. An ID needs bigint."))
            }
            None => None,
        }
    });
    let defaults = subject
        .narrow()
        .filter(|it| it.is_local && it.default.as_deref().is_some_and(casts_something));
    let defaults = defaults.filter(|column| !subject.gets_default(column)).map(|column| {
        format!(
            "The default of {} casts a value to a narrow integer. An ID needs bigint.",
            column.full_name()
        )
    });
    dependents.chain(defaults).collect()
}

/// Returns a note for each materialized view that is refreshed, and whether row security policies
/// may affect which rows the views get.
pub fn materialized_views(subject: &Subject) -> (Vec<String>, bool) {
    let has_policies = subject.survey.columns.iter().any(|column| column.has_row_security);
    let mut more = String::new();
    if subject.options.is_online {
        more += " It cannot be read from the swap until then.";
    }
    if has_policies {
        more += " Row security may apply to that: first set whatever the policies read.";
    }
    let views = subject.definitions().into_iter().filter(|(_, view)| view.is_populated);
    (
        views.map(|(it, _)| format!("The {} is filled afresh.{more}", it.description)).collect(),
        has_policies,
    )
}

pub fn rehearsal(subject: &Subject) -> Vec<String> {
    let note = "Rehearse on a copy, even one with no rows. If a view or the like cannot take bigint, \
                that may show only when it is created again. The plan then fails, and swaps nothing.";
    Vec::from_iter(subject.definitions().first().map(|_| note.to_owned()))
}

pub fn expressions(subject: &Subject) -> Vec<String> {
    let objects = distinct(subject.survey.columns.iter().flat_map(|it| &it.expressions), |it| *it);
    objects.iter().map(|it| format!("Make sure that {it} accepts large bigint values.")).collect()
}

pub fn sequences(subject: &Subject) -> Vec<String> {
    let used = subject.survey.sequences.iter().filter(|it| !it.named_by.is_empty());
    let mut notes: Vec<_> = used
        .map(|it| {
            format!(
                "Sequence {} is kept for {}. Drop it once nothing draws from it.",
                it.name,
                it.named_by.join(", ")
            )
        })
        .collect();
    if let skipped_serials @ [_, ..] = &subject.survey.skipped_serials[..] {
        notes.push(format!(
            "These keep their sequences, since they are not keys of an integer type: {}.",
            skipped_serials.join(", ")
        ));
    }
    if !subject.survey.keys.is_empty() {
        notes.push(
            "Read new IDs with RETURNING. Afterwards lastval() gives the value of some other \
             sequence or fails, currval(pg_get_serial_sequence(...)) gives null, and TRUNCATE ... \
             RESTART IDENTITY restarts nothing."
                .to_owned(),
        );
    }
    notes
}

pub fn reordering(subject: &Subject) -> Vec<String> {
    let shadowed =
        subject.narrow().filter(|it| subject.options.is_online && it.ancestors.is_empty());
    let generated = subject.survey.dependents.iter().filter_map(|it| match &it.kind {
        Kind::GeneratedColumn { name, .. } if !it.is_inherited => {
            Some(format!("{}.{name}", it.relation.as_ref()?))
        }
        _ => None,
    });
    let moved: Vec<_> = shadowed.map(Column::full_name).chain(generated).collect();
    let note = format!(
        "These become the last columns of their tables: {}. An INSERT or COPY that names no \
         columns, and code that reads SELECT * by position, must name them first.",
        moved.join(", ")
    );
    Vec::from_iter((!moved.is_empty()).then_some(note))
}

/// Returns notes on what behaves differently while an online plan is under way.
pub fn during_online_plan(subject: &Subject) -> Vec<String> {
    let deferrable = subject.indexes().filter(|(it, index)| {
        !it.is_inherited && index.constraint.as_ref().is_some_and(|it| !it.timing.is_empty())
    });
    let deferrable = deferrable.map(|(_, index)| {
        format!(
            "From the build of its new index until the swap, constraint {} on {} cannot be deferred.",
            index.name, index.table
        )
    });
    let partitioned = subject.constraints().filter(|(_, it)| !it.partition_substitutes().is_empty()).map(|(_, it)| {
        format!(
            "From the swap until the plan ends, only the partitions of {} have foreign key {}. Add and drop none meanwhile.",
            it.table, it.name
        )
    });
    let granted =
        distinct(subject.narrow().filter(|it| it.has_grants).map(|it| &it.table), |name| *name);
    let granted = granted.into_iter().map(|table| {
        format!("Until the swap, a role that has grants only on the columns of {table} cannot SELECT * from it.")
    });
    deferrable.chain(partitioned).chain(granted).filter(|_| subject.options.is_online).collect()
}

pub fn prepared_statements(subject: &Subject) -> Vec<String> {
    let when = if subject.options.is_online {
        ", as does one with SELECT * when the shadows are added"
    } else {
        ""
    };
    let note = format!(
        "A prepared statement that returns a widened column fails until it is prepared \
         again{when}. One with an integer parameter for an ID needs bigint."
    );
    Vec::from_iter(subject.narrow().next().map(|_| note))
}
