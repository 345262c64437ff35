//! The plan that takes the extension out of a database, and loses no row.

use std::collections::HashSet;

use serde::Deserialize;

use super::risks::{self, Risk};
use super::step::{self, Step};
use super::subject::{Options, Phase, Subject, distinct, grouped};
use super::survey::Survey;
use super::{Obstacle, definition, obstacle, offline, rebuild, scaffold, sql};

/// A version 7 UUID before PostgreSQL 18. A random one would fit no partition by time.
const UUID_V7: &str = "(overlay(lpad(to_hex(floor(date_part('epoch', clock_timestamp()) * 1000)::bigint), 12, '0') \
    || right(replace(gen_random_uuid()::text, '-', ''), 20) PLACING '7' FROM 13))::uuid";

/// A column whose default is a plain call of a generator.
#[derive(Clone, Debug, Deserialize)]
pub struct Generated {
    pub table: String,
    pub column: String,
    pub default: String,
    /// Otherwise its type is `uuid` or `ulid`.
    pub is_integer: bool,
    /// Whether it is `NOT NULL`, in a table with no parent and no child. Else it needs a plain sequence.
    pub can_be_identity: bool,
    /// The topmost table that it is inherited from, or else its own. The next three are that table's.
    pub root: String,
    pub owner: String,
    pub forces_row_security: bool,
    /// An unused name for a sequence.
    pub sequence: String,
    /// The ticket that it draws from, if another object does too.
    pub shared_ticket: Option<String>,
    /// The roles that may insert into the table, or into a view of it.
    pub writers: Vec<String>,
    pub has_uuidv7: bool,
}

/// `survey` is of the `ulid` columns and the `generated` ones.
pub struct Removal<'a> {
    pub survey: &'a Survey,
    pub options: &'a Options,
    pub generated: &'a [Generated],
}

impl Removal<'_> {
    /// `others` describes the objects that use the extension's functions or types in some other way.
    pub fn check(&self, others: &[String]) -> Result<(), Obstacle> {
        let subject = Subject::new(self.survey, self.options);
        let mut found = obstacle::check(&subject)
            .and_then(|()| obstacle::check_here(&subject))
            .err()
            .unwrap_or_default();
        if !others.is_empty() {
            found.reasons.extend(others.iter().map(|it| format!("The {it} uses the extension.")));
            found.hints.push("Drop or rewrite what uses the extension, and plan again.");
        }
        if found.reasons.is_empty() { Ok(()) } else { Err(found) }
    }

    pub fn risks(&self) -> Vec<Risk> {
        let refreshes = risks::refreshes(&Subject::new(self.survey, self.options));
        refreshes.into_iter().map(|risk| Risk { phase: Phase::Remove, ..risk }).collect()
    }

    /// Returns the plan. It locks the tables, and goes on only if it would then be made again as it is.
    pub fn script(&self, accepted: &[String]) -> Vec<Step> {
        let (subject, qualifier) =
            (Subject::new(self.survey, self.options), &self.options.qualifier);
        let tables = self.generated.iter().flat_map(|it| [&*it.root, &*it.table]);
        let relations = sql::array(
            distinct(subject.relations().into_iter().chain(tables), |name| *name),
            "regclass",
        );
        let pathless = Options { search_path: String::new(), ..self.options.clone() };
        let digest =
            scaffold::hash(&Removal { options: &pathless, ..*self }.changes().join("\n"), 8);
        let note = format!(
            "All or nothing. It blocks reads and writes of the tables until it ends. Its digest is {digest}."
        );
        let begin = [
            format!("SELECT {qualifier}snowflake_adopt_lock({relations})"),
            sql::PIN_SEARCH_PATH.to_owned(),
            format!(
                "IF NOT EXISTS (SELECT FROM {qualifier}sequencer_removal_plan({}) WHERE note = '{note}') THEN \
                 RAISE 'the schema has changed since this plan was made' USING ERRCODE = 'object_in_use', HINT = 'Plan again.'; END IF",
                sql::array(accepted, "text")
            ),
        ];
        let restore = rebuild::restore_search_path(&subject).statement;
        vec![Step::exclusive(
            sql::block(begin.into_iter().chain(restore).chain(self.changes())),
            &note,
        )]
    }

    fn changes(&self) -> Vec<String> {
        let subject = Subject::new(self.survey, self.options);
        // A default of type ulid would be carried over to the new type, as a cast.
        let mut statements =
            Vec::from_iter(self.generated.iter().map(|it| it.alter("DROP DEFAULT")));
        // A view that compares two ulids names our operators, and must now get those of uuid.
        let with_plain_operators = |statement: String| {
            ["=", "<>", "<", "<=", ">", ">="].iter().fold(statement, |text, operator| {
                definition::replace_unquoted(
                    &text,
                    &format!("OPERATOR({}{operator})", self.options.qualifier),
                    operator,
                )
            })
        };
        statements.extend(step::statements(offline::changes(&subject)).map(with_plain_operators));
        statements.push(sql::PIN_SEARCH_PATH.to_owned());

        let (counted, others): (Vec<_>, Vec<_>) =
            self.generated.iter().partition(|it| it.is_integer && it.shared_ticket.is_none());
        statements.extend(others.into_iter().map(|it| match &it.shared_ticket {
            Some(ticket) => it.draw_from(ticket),
            None => it.alter(&format!(
                "SET DEFAULT {}",
                if it.has_uuidv7 { "uuidv7()" } else { UUID_V7 }
            )),
        }));
        let mut names = HashSet::new();
        for family in grouped(counted, |it| (&it.root, &it.column)) {
            let Generated { root, column, sequence, .. } = family[0];
            // The names are unused so far, but `a_b.c` and `a.b_c` have the same one.
            let name = if names.insert(sequence) {
                sequence.clone()
            } else {
                scaffold::variant(sequence, &format!("{root}.{column}"))
            };
            statements.extend(count_on(&family, &name));
        }
        statements.push("DROP EXTENSION sequencer".to_owned());
        statements.extend(rebuild::restore_search_path(&subject).statement);
        statements
    }
}

impl Generated {
    fn alter(&self, action: &str) -> String {
        format!("ALTER TABLE ONLY {} ALTER COLUMN {} {action}", self.table, self.column)
    }

    fn draw_from(&self, sequence: &str) -> String {
        self.alter(&format!("SET DEFAULT nextval({}::regclass)", sql::literal(sequence)))
    }
}

/// Gives a column, and those that inherit it, a new sequence that starts above all their values.
fn count_on(family: &[&Generated], sequence: &str) -> Vec<String> {
    let first @ Generated { root, column, owner, .. } = family[0];
    let mut statements = if first.can_be_identity {
        vec![
            first
                .alter(&format!("ADD GENERATED BY DEFAULT AS IDENTITY (SEQUENCE NAME {sequence})")),
        ]
    } else {
        let create = [
            format!("CREATE SEQUENCE {sequence}"),
            format!("ALTER SEQUENCE {sequence} OWNER TO {owner}"),
            format!("ALTER SEQUENCE {sequence} OWNED BY {root}.{column}"),
        ];
        let writers = distinct(family.iter().flat_map(|it| &it.writers), |role| *role);
        let grants =
            writers.into_iter().map(|role| format!("GRANT USAGE ON SEQUENCE {sequence} TO {role}"));
        create
            .into_iter()
            .chain(grants)
            .chain(family.iter().map(|it| it.draw_from(sequence)))
            .collect()
    };
    let row_security = |action| {
        first
            .forces_row_security
            .then(|| format!("ALTER TABLE ONLY {root} {action} ROW LEVEL SECURITY"))
    };
    statements.extend(row_security("NO FORCE"));
    // One last call of each old default also keeps the IDs of deleted rows from coming again.
    let defaults = distinct(family.iter().map(|it| &*it.default), |it| *it).join(", ");
    statements.push(format!(
        "SELECT setval({}, greatest(max(own.{column}), {defaults})) FROM {root} AS own",
        sql::literal(sequence)
    ));
    statements.extend(row_security("FORCE"));
    statements
}
