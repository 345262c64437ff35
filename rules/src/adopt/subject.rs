//! What a plan is made from: a survey and the caller's options, with look-ups into them. Also
//! helpers that sort by dependency, remove duplicates and group.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::hash::Hash;

use sequencer_core::id::layout::Layout;

use super::survey::{
    Column, Constraint, Definition, Dependent, Index, Key, Kind, OldSequence, Survey,
};

/// What a plan does.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Phase {
    /// Makes the keys, what references them and their sequences `bigint`.
    Widen,
    /// Gives wide keys the generator as their default.
    Switch,
    #[default]
    Both,
    /// Takes the extension out. Its `ulid` columns count as the narrow ones, and become `uuid`.
    Remove,
}

impl Phase {
    pub fn name(self) -> &'static str {
        match self {
            Self::Widen => "widen",
            Self::Switch => "switch",
            Self::Both => "both",
            Self::Remove => "remove",
        }
    }

    pub fn switches(self) -> bool {
        matches!(self, Self::Switch | Self::Both)
    }
}

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub phase: Phase,
    pub is_online: bool,
    pub layout: Layout,
    /// The extension's schema, quoted and followed by a dot.
    pub qualifier: String,
    /// The caller's search path, under which users' own functions are run.
    pub search_path: String,
    /// The lowest ID that can be issued from now on.
    pub cutover: i64,
}

pub struct Subject<'a> {
    pub survey: &'a Survey,
    pub options: &'a Options,
    /// The columns that hold the IDs, grouped by table.
    pub tables: BTreeMap<&'a str, Vec<&'a Column>>,
    /// The keys that get the new default in this phase, and the sequences that they give up.
    pub switched: &'a [Key],
    pub old_sequences: &'a [OldSequence],
    keys: HashSet<(&'a str, &'a str)>,
}

impl<'a> Subject<'a> {
    pub fn new(survey: &'a Survey, options: &'a Options) -> Self {
        let mut tables = BTreeMap::<_, Vec<_>>::new();
        for column in &survey.columns {
            tables.entry(&*column.table).or_default().push(column);
        }
        let (switched, old_sequences) = if options.phase.switches() {
            (&*survey.keys, &*survey.sequences)
        } else {
            Default::default()
        };
        let keys = switched.iter().map(|key| (&*key.table, &*key.column)).collect();
        Self { survey, options, tables, switched, old_sequences, keys }
    }

    pub fn narrow(&self) -> impl DoubleEndedIterator<Item = &'a Column> + use<'a> {
        self.survey.columns.iter().filter(|column| column.is_narrow)
    }

    pub fn narrow_in(&self, table: &str) -> impl Iterator<Item = &'a Column> {
        self.tables.get(table).into_iter().flatten().copied().filter(|column| column.is_narrow)
    }

    /// Returns the tables whose statistics the new types invalidate. A parent covers its partitions.
    pub fn tables_to_analyze(&self) -> Vec<&'a str> {
        let columns = self.narrow().filter(|column| !column.is_partition);
        distinct(columns.map(|column| &*column.table), |name| *name)
    }

    pub fn column(&self, table: &str, name: &str) -> Option<&'a Column> {
        self.tables.get(table)?.iter().copied().find(|column| column.name == name)
    }

    pub fn is_key(&self, table: &str, column: &str) -> bool {
        self.keys.contains(&(table, column))
    }

    /// Whether the column gets the new default, because it is a key or is inherited from one.
    pub fn gets_default(&self, column: &Column) -> bool {
        column.ancestors.iter().chain([&column.table]).any(|table| self.is_key(table, &column.name))
    }

    pub fn indexes(&self) -> impl DoubleEndedIterator<Item = (&'a Dependent, &'a Index)> + use<'a> {
        self.survey.dependents.iter().filter_map(|dependent| match &dependent.kind {
            Kind::Index(index) => Some((dependent, index)),
            _ => None,
        })
    }

    pub fn constraints(
        &self,
    ) -> impl DoubleEndedIterator<Item = (&'a Dependent, &'a Constraint)> + use<'a> {
        self.survey.dependents.iter().filter_map(|dependent| match &dependent.kind {
            Kind::Constraint(constraint) => Some((dependent, constraint)),
            _ => None,
        })
    }

    /// Returns the views, triggers and the like, each after the objects that it depends on.
    pub fn definitions(&self) -> Vec<(&'a Dependent, &'a Definition)> {
        let definitions = self.survey.dependents.iter().filter_map(|it| match &it.kind {
            Kind::Definition(definition) => Some((it, definition)),
            _ => None,
        });
        needs_first(&definitions.collect::<Vec<_>>(), |(it, _)| &it.id, |(it, _)| &it.needs).0
    }

    /// Returns the tables that are altered, each after the tables that it references. That is the
    /// order in which most transactions write them.
    pub fn altered_tables(&self) -> Vec<&'a str> {
        let columns = self.survey.columns.iter().filter(|it| it.is_narrow || self.gets_default(it));
        let ends = self.constraints().flat_map(|(_, it)| it.references.iter().chain([&it.table]));
        let names = columns.map(|column| &column.table).chain(ends);
        let firsts = names.filter_map(|name| Some(self.tables.get(&**name)?[0]));
        let mut firsts = distinct(firsts, |column| column.table.clone());
        firsts.sort_by_key(|column| column.ancestors.len());
        let (sorted, _) = needs_first(&firsts, |it| &it.table, |it| &it.references);
        sorted.into_iter().map(|column| &*column.table).collect()
    }

    /// Returns the relations to lock, in the order in which a statement would lock them.
    pub fn relations(&self) -> Vec<&'a str> {
        let hosts = self.definitions().into_iter().filter_map(|(it, _)| it.relation.as_deref());
        let views = hosts.rev().filter(|name| !self.tables.contains_key(name));
        let others = self.survey.dependents.iter().filter_map(|it| it.relation.as_deref());
        let others =
            others.chain(self.constraints().filter_map(|(_, it)| it.references.as_deref()));
        let owned = self.narrow().flat_map(|column| &column.owned_sequences);
        let identities =
            self.narrow().filter_map(|column| Some(&column.identity.as_ref()?.sequence));
        let sequences = self.old_sequences.iter().map(|it| &it.name).chain(identities).chain(owned);
        let all = views.chain(self.altered_tables()).chain(others).chain(sequences.map(|it| &**it));
        distinct(all, |name| *name)
    }
}

/// Sorts topologically: each item follows those that it needs, and otherwise keeps its order.
/// Returns the sorted items, and the items at which a dependency cycle had to be broken.
pub fn needs_first<'a, T: Copy>(
    items: &[T],
    name: impl Fn(T) -> &'a str,
    needs: impl Fn(T) -> &'a [String],
) -> (Vec<T>, Vec<T>) {
    #[derive(Clone, Copy, PartialEq)]
    enum State {
        Unseen,
        Open,
        Done,
    }

    let places: HashMap<_, _> = items.iter().map(|&item| name(item)).zip(0..).collect();
    let mut states = vec![State::Unseen; items.len()];
    let (mut sorted, mut cuts) = (Vec::new(), Vec::new());
    // A user can make a chain of dependencies arbitrarily long, so this does not recurse.
    let mut pending: Vec<_> = (0..items.len()).rev().map(|place| (place, State::Open)).collect();
    while let Some((place, state)) = pending.pop() {
        match (states[place], state) {
            (State::Unseen, _) => {
                states[place] = State::Open;
                pending.push((place, State::Done));
                let mut needed: Vec<usize> = needs(items[place])
                    .iter()
                    .filter_map(|it| places.get(&**it))
                    .copied()
                    .collect();
                needed.sort_unstable();
                pending.extend(needed.iter().rev().map(|&place| (place, State::Open)));
            }
            (State::Open, State::Done) => {
                states[place] = State::Done;
                sorted.push(items[place]);
            }
            (State::Open, _) => cuts.push(items[place]),
            (State::Done, _) => {}
        }
    }
    (sorted, cuts)
}

/// Returns the first item for each key, in the original order.
pub fn distinct<T, K: Eq + Hash>(
    items: impl IntoIterator<Item = T>,
    key: impl Fn(&T) -> K,
) -> Vec<T> {
    let mut seen = HashSet::new();
    items.into_iter().filter(|item| seen.insert(key(item))).collect()
}

/// Groups the items by key. The groups are in the order of their first items.
pub fn grouped<T, K: Eq + Hash>(
    items: impl IntoIterator<Item = T>,
    key: impl Fn(&T) -> K,
) -> Vec<Vec<T>> {
    let (mut places, mut groups) = (HashMap::new(), Vec::<Vec<T>>::new());
    for item in items {
        let place = *places.entry(key(&item)).or_insert(groups.len());
        groups.resize_with(groups.len().max(place + 1), Vec::new);
        groups[place].push(item);
    }
    groups
}
