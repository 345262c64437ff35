//! Moving keys to Snowflake IDs: from a [`Survey`] of the catalogs to the steps that do it.
//!
//! A key's IDs are also stored in the columns that reference it, so all of those must be `bigint`.
//! Objects that depend on a narrow column (`smallint` or `integer`) are dropped, and rebuilt once
//! it is wide. Offline, `ALTER TABLE` widens the column. Online, a `bigint` shadow column is filled
//! beside it, and then takes its place. That is the first [`Phase`], and the second switches the default.

mod defaults;
pub mod definition;
pub mod locking;
mod notes;
mod obstacle;
mod offline;
mod online;
mod rebuild;
pub mod removal;
pub mod risks;
mod routines;
pub mod scaffold;
pub mod sql;
mod step;
mod subject;
pub mod survey;
pub mod sweep;

pub use obstacle::Obstacle;
use online::{finish, prepare, swap};
use risks::Risk;
pub use step::{Lock, Step};
use subject::Subject;
pub use subject::{Options, Phase};
use survey::Dependent;
pub use survey::Survey;

pub struct Plan<'a>(Subject<'a>);

impl<'a> Plan<'a> {
    pub fn new(survey: &'a Survey, options: &'a Options) -> Result<Self, Obstacle> {
        let subject = Subject::new(survey, options);
        obstacle::check(&subject)?;
        Ok(Self(subject))
    }

    /// Returns the risks of both phases, even if no plan can be made.
    pub fn risks(survey: &Survey, options: &Options) -> Vec<Risk> {
        risks::all(&Subject::new(survey, options))
    }

    /// Fails if the plan cannot be run on the server that was surveyed.
    pub fn check_here(&self) -> Result<(), Obstacle> {
        obstacle::check_here(&self.0)
    }

    /// Returns the relations to lock, in the order in which a statement would lock them.
    pub fn relations(&self) -> Vec<&'a str> {
        self.0.relations()
    }

    /// Returns the notes and the steps that remain to be run, or nothing if no step remains.
    pub fn script(&self) -> Vec<Step> {
        let subject = &self.0;
        let left_over = finish::steps(
            &subject.options.qualifier,
            &finish::tasks_from_reminders(&subject.survey.unfinished),
        );
        if subject.switched.is_empty() && subject.narrow().next().is_none() {
            return [left_over, defaults::last_steps(subject)].concat();
        }
        let is_unfinished =
            |it: &Dependent| it.comment.iter().any(|it| it.starts_with(scaffold::REMINDER));
        if !left_over.is_empty() && subject.survey.dependents.iter().any(is_unfinished) {
            let note = "An earlier move must be finished first. Then plan again for the rest.";
            return [vec![Step::note(note)], left_over].concat();
        }
        let notes = notes::all(subject).into_iter().map(Step::note);
        let steps = if subject.options.is_online {
            [prepare::steps(subject), prepare::analyze(subject), swap::steps(subject, self.begin())]
                .concat()
        } else {
            offline::transaction(subject, self.begin())
        };
        let cutover =
            subject.switched.first().map(|_| Step::note(defaults::cutover(subject.options)));
        notes.chain(cutover).chain(left_over).chain(steps).collect()
    }

    /// Returns the offline steps for a caller that is already in a transaction. Every step has a
    /// statement, so the plan's notes are appended to the first step's note.
    pub fn inside_transaction(&self) -> Vec<Step> {
        let mut steps = [
            vec![offline::lock(&self.0)],
            offline::changes(&self.0),
            defaults::last_steps(&self.0),
        ]
        .concat();
        let notes = notes::all(&self.0).into_iter().map(|note| format!(" {note}"));
        steps[0].note.extend(notes);
        steps
    }

    /// Returns the statements that must still succeed before the swap.
    pub fn pending(&self) -> Vec<String> {
        let steps = if self.0.options.is_online { prepare::steps(&self.0) } else { Vec::new() };
        step::statements(steps).collect()
    }

    /// Returns a hash of the plan's changes. It differs if the schema now calls for other changes.
    pub fn digest(&self) -> String {
        // These two options depend on the session, and another session may run the plan.
        let options = Options {
            search_path: String::new(),
            qualifier: String::new(),
            ..self.0.options.clone()
        };
        let subject = Subject::new(self.0.survey, &options);
        let changes = if options.is_online { swap::changes } else { offline::changes };
        let statements = step::statements(changes(&subject)).collect::<Vec<_>>().join("\n");
        // The plans that 0.2.0 made have the other generator, and must still match.
        let new_default = format!("SET DEFAULT {}(", defaults::GENERATOR);
        scaffold::hash(&statements.replace(&new_default, "SET DEFAULT snowflake_generate("), 8)
    }

    /// Returns the call that checks that the plan is still current, and takes its locks.
    fn begin(&self) -> String {
        let Options { is_online, layout, qualifier, .. } = self.0.options;
        // A key that is only widened is treated as any other column that holds the IDs.
        let names = self.0.survey.keys.iter().map(|key| format!("{}.{}", key.table, key.column));
        let (keys, widened): (Vec<_>, Vec<_>) =
            names.partition(|_| self.0.options.phase.switches());
        format!(
            "SELECT {qualifier}snowflake_adopt_begin(keys => {}, also => {}, online => {is_online}, \
             digest => '{}'::pg_catalog.text, layout => '{layout}'::{qualifier}snowflake_layout)",
            sql::array(keys, "text"),
            sql::array(widened.iter().chain(&self.0.survey.also), "text"),
            self.digest()
        )
    }
}
