//! What an administrator does to a database's mark.

use std::sync::atomic::Ordering::SeqCst;

use super::mark::{self, Mark, MarkStore, Tag};
use super::shared::{SharedState, Slot};

impl<S: AsRef<[Slot]>> SharedState<S> {
    /// Makes a database's mark cover `time_ms`, and all its later IDs come after that.
    /// `time_ms` is at most [`mark::MAX_TIME_MS`]. Returns the first time that they can have.
    pub fn advance<M: MarkStore>(&self, store: &mut M, time_ms: i64) -> Result<i64, M::Interrupt> {
        let floor_ms = mark::next_second(time_ms);
        self.amend(store, |found| {
            // Disowning this run's mark makes backends wait out the whole of it.
            let is_passed =
                floor_ms <= self.highest_ms.load(SeqCst).max(found.floor_ms(self.tag()));
            let tag = if is_passed { found.tag } else { Tag::NONE };
            Mark { bound_ms: found.bound_ms.max(floor_ms), tag, ..found }
        })?;
        Ok(floor_ms)
    }

    /// Takes back an [`advance`](Self::advance), but not below what a clock that was right can
    /// have issued. A mark that a run has raised is left as it is. Returns the mark as found.
    pub fn retreat<M: MarkStore>(
        &self,
        store: &mut M,
        clock_ms: i64,
    ) -> Result<Mark, M::Interrupt> {
        self.amend(store, |found| {
            let reached_ms = clock_ms.max(self.highest_ms.load(SeqCst));
            let bound_ms = found.bound_ms.min(mark::whole_second(reached_ms) + mark::LEAD_MS);
            if found.is_advanced() { Mark { bound_ms, ..found } } else { found }
        })
    }

    /// Forgets every time and ID, as a restart would, and sets one database's mark from the
    /// clock. IDs that were issued at later times can then be issued again.
    pub fn reset<M: MarkStore>(
        &self,
        store: &mut M,
        tag: Tag,
        clock_us: i64,
    ) -> Result<(), M::Interrupt> {
        store.lock()?;
        let found = store.read()?;
        let bound_ms = mark::next_second((clock_us / 1000).min(mark::MAX_TIME_MS));
        store.write(Mark { bound_ms, tag, ..found })?;
        self.rewind(clock_us / 1000);
        self.start(tag, clock_us);
        store.flush()?;
        store.unlock();
        Ok(())
    }

    /// Replaces the mark for every backend, durably, and returns the one that it found.
    fn amend<M: MarkStore>(
        &self,
        store: &mut M,
        change: impl FnOnce(Mark) -> Mark,
    ) -> Result<Mark, M::Interrupt> {
        store.lock()?;
        let found = store.read()?;
        // A script may have set the mark below what this run has issued.
        let bound_ms = found.bound_ms.max(mark::next_second(self.highest_ms.load(SeqCst)));
        store.write(change(Mark { bound_ms, ..found }))?;
        self.drop_cached_marks();
        store.flush()?;
        store.unlock();
        Ok(found)
    }
}
