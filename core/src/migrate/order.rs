//! Sorting and grouping that keep the survey's order where they can.

use std::collections::{HashMap, HashSet};
use std::hash::Hash;

/// The items with each after those that it needs, and otherwise in their order. A circle is cut
/// where it closes, and the items at such cuts come second.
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
    // A chain can be as long as a user likes, so this does not recurse.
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

/// The first item of each key, in their order.
pub fn distinct<T, K: Eq + Hash>(
    items: impl IntoIterator<Item = T>,
    key: impl Fn(&T) -> K,
) -> Vec<T> {
    let mut seen = HashSet::new();
    items.into_iter().filter(|item| seen.insert(key(item))).collect()
}

/// The items of each key, in the order of their first.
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
