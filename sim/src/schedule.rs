//! The order in which submissions run (Linux `i915_scheduler.c`): by priority, and among equals as they came.
//!
//! None overtakes one that it depends on, and lends its priority to that one instead. None is preempted.

use std::cmp::Reverse;
use std::collections::VecDeque;

/// Names a submission. They count from 1.
pub type Sequence = u64;

/// What decides a submission's turn. Contexts and objects are known by their addresses.
#[derive(Default)]
pub struct Terms {
    pub context: usize,
    pub priority: i64,
    pub claims: Vec<Claim>,
    /// What it waits for explicitly.
    pub fences: Vec<Sequence>,
}

/// An object that a submission lists.
pub struct Claim {
    pub object: usize,
    pub writes: bool,
    /// Whether it waits for the object's writers and, if it writes, for its readers.
    pub waits: bool,
}

struct Entry<T> {
    sequence: Sequence,
    terms: Terms,
    /// Taken when it starts.
    job: Option<T>,
}

impl<T> Entry<T> {
    fn depends_on(&self, earlier: &Self) -> bool {
        let conflicts = |own: &Claim| {
            own.waits && earlier.terms.claims.iter().any(|it| it.object == own.object && (it.writes || own.writes))
        };
        self.terms.context == earlier.terms.context
            || self.terms.fences.contains(&earlier.sequence)
            || self.terms.claims.iter().any(conflicts)
    }
}

/// The submissions that have not ended.
pub struct Schedule<T> {
    entries: VecDeque<Entry<T>>,
    last: Sequence,
}

impl<T> Default for Schedule<T> {
    fn default() -> Self {
        Self { entries: VecDeque::new(), last: 0 }
    }
}

impl<T> Schedule<T> {
    pub fn add(&mut self, job: T, terms: Terms) -> Sequence {
        self.last += 1;
        self.entries.push_back(Entry { sequence: self.last, terms, job: Some(job) });
        self.last
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// The one before it has ended.
    pub fn start_next(&mut self) -> Option<(Sequence, T)> {
        let mut next = (0..self.entries.len()).min_by_key(|&at| Reverse(self.entries[at].terms.priority))?;
        while let Some(earlier) = self.entries.range(..next).position(|it| self.entries[next].depends_on(it)) {
            next = earlier;
        }
        let entry = &mut self.entries[next];
        Some((entry.sequence, entry.job.take()?))
    }

    pub fn end(&mut self, sequence: Sequence) {
        self.entries.retain(|entry| entry.sequence != sequence);
    }

    pub fn has_ended(&self, sequence: Sequence) -> bool {
        self.entries.binary_search_by_key(&sequence, |entry| entry.sequence).is_err()
    }

    pub fn users_of(&self, object: usize) -> Vec<Sequence> {
        let lists = |entry: &&Entry<T>| entry.terms.claims.iter().any(|claim| claim.object == object);
        self.entries.iter().filter(lists).map(|entry| entry.sequence).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn order(submissions: impl IntoIterator<Item = Terms>) -> Vec<Sequence> {
        let mut schedule = Schedule::default();
        submissions.into_iter().for_each(|terms| _ = schedule.add((), terms));
        std::iter::from_fn(|| schedule.start_next().map(|(it, ())| it).inspect(|&it| schedule.end(it))).collect()
    }

    fn on(context: usize, priority: i64) -> Terms {
        Terms { context, priority, ..Terms::default() }
    }

    fn using(terms: Terms, writes: bool, waits: bool) -> Terms {
        Terms { claims: vec![Claim { object: 7, writes, waits }], ..terms }
    }

    #[test]
    fn priority_overtakes_only_what_it_does_not_depend_on() {
        assert_eq!(order([on(1, -1), on(2, 0), on(3, 1), on(4, 0)]), [3, 2, 4, 1]);
        assert_eq!(order([on(1, 0), on(2, -1), on(2, 1)]), [2, 3, 1]);
        assert_eq!(order([on(1, 0), on(2, -1), Terms { fences: vec![2], ..on(3, 1) }]), [2, 3, 1]);
        let sharing = |first, second, waits| order([using(on(1, 0), first, true), using(on(2, 1), second, waits)]);
        assert_eq!([sharing(true, false, true), sharing(false, true, true)], [[1, 2]; 2]);
        assert_eq!([sharing(false, false, true), sharing(true, true, false)], [[2, 1]; 2]);
    }
}
