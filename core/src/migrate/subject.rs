//! What is to be planned: a survey, the caller's options, and the ways into them.

use std::collections::{BTreeMap, HashSet};

use super::order::{distinct, needs_first};
use super::survey::{Column, Constraint, Definition, Dependent, Index, Kind, Survey};
use crate::id::layout::Layout;

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub is_online: bool,
    pub layout: Layout,
    /// The extension's schema, quoted, and a dot.
    pub qualifier: String,
    /// The caller's, under which users' own functions are run.
    pub search_path: String,
    /// The lowest ID that can be issued from now on.
    pub cutover: i64,
}

pub struct Subject<'a> {
    pub survey: &'a Survey,
    pub options: &'a Options,
    /// The columns that hold the IDs, by their tables.
    pub tables: BTreeMap<&'a str, Vec<&'a Column>>,
    keys: HashSet<(&'a str, &'a str)>,
}

impl<'a> Subject<'a> {
    pub fn new(survey: &'a Survey, options: &'a Options) -> Self {
        let mut tables = BTreeMap::<_, Vec<_>>::new();
        for column in &survey.columns {
            tables.entry(&*column.table).or_default().push(column);
        }
        let keys = survey.keys.iter().map(|key| (&*key.table, &*key.column)).collect();
        Self { survey, options, tables, keys }
    }

    pub fn narrow(&self) -> impl DoubleEndedIterator<Item = &'a Column> + use<'a> {
        self.survey.columns.iter().filter(|column| column.is_narrow)
    }

    pub fn narrow_in(&self, table: &str) -> impl Iterator<Item = &'a Column> {
        self.tables.get(table).into_iter().flatten().copied().filter(|column| column.is_narrow)
    }

    /// The tables whose statistics the new types void. A parent stands for its partitions.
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

    /// Whether it gets the new default, as a key or as a key's heir.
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

    /// Each after those that it needs.
    pub fn definitions(&self) -> Vec<(&'a Dependent, &'a Definition)> {
        let definitions = self.survey.dependents.iter().filter_map(|it| match &it.kind {
            Kind::Definition(definition) => Some((it, definition)),
            _ => None,
        });
        needs_first(&definitions.collect::<Vec<_>>(), |(it, _)| &it.id, |(it, _)| &it.needs).0
    }

    /// The tables that are altered, each after those that it references. That is the order in
    /// which most transactions write them.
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

    /// All that must be locked, in the order in which a statement comes to it.
    pub fn relations(&self) -> Vec<&'a str> {
        let hosts = self.definitions().into_iter().filter_map(|(it, _)| it.relation.as_deref());
        let views = hosts.rev().filter(|name| !self.tables.contains_key(name));
        let others = self.survey.dependents.iter().filter_map(|it| it.relation.as_deref());
        let others =
            others.chain(self.constraints().filter_map(|(_, it)| it.references.as_deref()));
        let owned = self.narrow().flat_map(|column| &column.owned_sequences);
        let sequences = self.survey.sequences.iter().map(|it| &it.name).chain(owned);
        let all = views.chain(self.altered_tables()).chain(others).chain(sequences.map(|it| &**it));
        distinct(all, |name| *name)
    }
}
