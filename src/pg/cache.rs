//! A cache of catalog look-ups, which is emptied when any relation, function or type changes, and
//! the invalidation callbacks that tell it and other listeners of such changes.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;

use pgrx::pg_guard;
use pgrx::pg_sys::SysCacheIdentifier::{AUTHMEMROLEMEM, AUTHOID, DATABASEOID, PROCOID, TYPEOID};
use pgrx::pg_sys::{self, Datum, Oid};

use super::BackendLocal;

static CHANGES: BackendLocal<Cell<u64>> = BackendLocal(Cell::new(0));

pub fn init() {
    listen(|change| {
        if change != Change::Roles {
            CHANGES.set(CHANGES.get() + 1);
        }
    });
}

pub struct Cache<K, V> {
    answers: RefCell<BTreeMap<K, V>>,
    /// The value of `CHANGES` for which `answers` is valid.
    as_of: Cell<u64>,
}

impl<K: Ord, V: Clone> Cache<K, V> {
    pub const fn new() -> Self {
        Self { answers: RefCell::new(BTreeMap::new()), as_of: Cell::new(0) }
    }

    /// Returns the cached answer for `key`, or else the result of `look_up`. That result is cached
    /// unless an invalidation arrived while `look_up` ran.
    pub fn get(&self, key: K, look_up: impl FnOnce() -> V) -> V {
        let changes = CHANGES.get();
        if self.as_of.replace(changes) != changes {
            self.answers.take();
        }
        if let Some(answer) = self.answers.borrow().get(&key) {
            return answer.clone();
        }
        let answer = look_up();
        if CHANGES.get() == changes {
            self.answers.borrow_mut().insert(key, answer.clone());
        }
        answer
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Change {
    Relation(Oid),
    AnyRelation,
    /// A role, a role membership or a database has changed, so privileges may have too.
    Roles,
    FunctionOrType,
}

impl Change {
    pub fn is_to(self, relation: Oid) -> bool {
        self == Self::AnyRelation || self == Self::Relation(relation)
    }
}

type Listener = fn(Change);

static LISTENERS: BackendLocal<RefCell<Vec<Listener>>> = BackendLocal(RefCell::new(Vec::new()));

/// Registers `listener` to be called for every change from now on. It can be called in the middle
/// of any call into PostgreSQL, and during an abort, so it should do nothing that can fail.
pub fn listen(listener: Listener) {
    if LISTENERS.borrow().is_empty() {
        register();
    }
    LISTENERS.borrow_mut().push(listener);
}

/// Registers one relcache callback for all listeners. A backend has room for only ten, and exits
/// with a FATAL when another is registered.
fn register() {
    #[pg_guard]
    unsafe extern "C-unwind" fn on_relation(_argument: Datum, changed: Oid) {
        announce(if changed == Oid::INVALID {
            Change::AnyRelation
        } else {
            Change::Relation(changed)
        });
    }

    #[pg_guard]
    unsafe extern "C-unwind" fn on_roles(_argument: Datum, _cache: i32, _hash: u32) {
        announce(Change::Roles);
    }

    #[pg_guard]
    unsafe extern "C-unwind" fn on_definitions(_argument: Datum, _cache: i32, _hash: u32) {
        announce(Change::FunctionOrType);
    }

    // SAFETY: the library is never unloaded.
    unsafe {
        pg_sys::CacheRegisterRelcacheCallback(Some(on_relation), Datum::null());
        for cache in [AUTHOID, AUTHMEMROLEMEM, DATABASEOID] {
            pg_sys::CacheRegisterSyscacheCallback(cache as i32, Some(on_roles), Datum::null());
        }
        for cache in [PROCOID, TYPEOID] {
            pg_sys::CacheRegisterSyscacheCallback(
                cache as i32,
                Some(on_definitions),
                Datum::null(),
            );
        }
    }
}

fn announce(change: Change) {
    LISTENERS.borrow().iter().for_each(|listener| listener(change));
}
