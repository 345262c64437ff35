//! Moving keys to Snowflake IDs: from a [`Survey`] of the catalogs to the steps that do it.
//!
//! A key's IDs also lie in the columns that reference it, so all of those must be `bigint`. What
//! depends on a narrow one is dropped, and rebuilt once it is wide. Offline, `ALTER TABLE` widens
//! it. Online, a shadow column is filled beside it, and takes its place.

mod defaults;
pub mod definition;
pub mod locking;
mod notes;
mod obstacle;
mod offline;
mod online;
mod rebuild;
pub mod scaffold;
pub mod sql;
mod step;
mod subject;
pub mod survey;
pub mod sweep;

pub use notes::Note;
pub use obstacle::Obstacle;
use online::{finish, prepare, swap};
pub use step::{Lock, Step};
pub use subject::Options;
use subject::Subject;
use survey::Dependent;
pub use survey::Survey;

pub struct Plan<'a>(Subject<'a>);

impl<'a> Plan<'a> {
    pub fn new(survey: &'a Survey, options: &'a Options) -> Result<Self, Obstacle> {
        let subject = Subject::new(survey, options);
        obstacle::check(&subject)?;
        Ok(Self(subject))
    }

    /// What the catalogs cannot settle.
    pub fn notes(&self) -> Vec<Note> {
        notes::all(&self.0)
    }

    /// All that must be locked, in the order in which a statement comes to it.
    pub fn relations(&self) -> Vec<&'a str> {
        self.0.relations()
    }

    /// The notes, and all that remains to be run. It is empty if nothing does.
    pub fn script(&self) -> Vec<Step> {
        let subject = &self.0;
        let left_over =
            finish::steps(&subject.options.qualifier, &finish::recall(&subject.survey.unfinished));
        if subject.survey.keys.is_empty() && subject.narrow().next().is_none() {
            return left_over;
        }
        let is_unfinished =
            |it: &Dependent| it.comment.iter().any(|it| it.starts_with(scaffold::REMINDER));
        if !left_over.is_empty() && subject.survey.dependents.iter().any(is_unfinished) {
            let note = "An earlier move must be finished first. Then plan again for the rest.";
            return [vec![Step::note(note)], left_over].concat();
        }
        let notes = self.notes().into_iter().map(|it| Step::note(it.text));
        let steps = if subject.options.is_online {
            [prepare::steps(subject), prepare::analyze(subject), swap::steps(subject, self.begin())]
                .concat()
        } else {
            offline::transaction(subject, self.begin())
        };
        let cutover =
            subject.survey.keys.first().map(|_| Step::note(defaults::cutover(subject.options)));
        notes.chain(cutover).chain(left_over).chain(steps).collect()
    }

    /// The offline steps for a caller that has a transaction, and shows no row without a statement.
    pub fn inside_transaction(&self) -> Vec<Step> {
        let mut steps = [vec![offline::lock(&self.0)], offline::changes(&self.0)].concat();
        let notes = self.notes().into_iter().map(|note| format!(" {}", note.text));
        steps[0].note.extend(notes);
        steps
    }

    /// The statements that must still succeed before the swap.
    pub fn pending(&self) -> Vec<String> {
        let steps = if self.0.options.is_online { prepare::steps(&self.0) } else { Vec::new() };
        step::statements(steps).collect()
    }

    /// It tells this plan's changes from those for a schema that has changed since.
    pub fn digest(&self) -> String {
        // These two depend on the session, and whoever runs a plan need not have made it.
        let options = Options {
            search_path: String::new(),
            qualifier: String::new(),
            ..self.0.options.clone()
        };
        let subject = Subject::new(self.0.survey, &options);
        let changes = if options.is_online { swap::changes } else { offline::changes };
        scaffold::hash(&step::statements(changes(&subject)).collect::<Vec<_>>().join("\n"), 8)
    }

    /// The call that takes the locks, if the plan still holds.
    fn begin(&self) -> String {
        let Options { is_online, layout, qualifier, .. } = self.0.options;
        let keys = self.0.survey.keys.iter().map(|key| format!("{}.{}", key.table, key.column));
        format!(
            "SELECT {qualifier}snowflake_adopt_begin(keys => {}, also => {}, online => {is_online}, \
             digest => '{}'::pg_catalog.text, layout => '{layout}'::{qualifier}snowflake_layout)",
            sql::array(keys, "text"),
            sql::array(&self.0.survey.also, "text"),
            self.digest()
        )
    }
}
