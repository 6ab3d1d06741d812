//! The dependency graph of a context's unfinished commands and user events.
//!
//! Host work starts when everything that it waits for has ended. Other work may also follow a command that is merely
//! in the ring, since the ring keeps its order; but not one of its wait list in which an assert may fail.

use crate::command::Work;
use crate::event::EventId;
use crate::{Event, Failure, Status};
use std::collections::{HashMap, VecDeque};
use std::sync::Arc;

#[derive(Default)]
pub struct Graph {
    nodes: HashMap<EventId, Node>,
    ready: VecDeque<EventId>,
    nodes_on_host: usize,
}

struct Node {
    event: Arc<Event>,
    /// Taken when the node starts. A user event never has any.
    work: Option<Work>,
    runs_on_host: bool,
    asserts: bool,
    is_in_ring: bool,
    /// Dependencies that keep it from starting.
    blockers: usize,
    /// Dependencies that have not ended.
    pending: usize,
    /// Those of them that are in the ring.
    pending_in_ring: usize,
    dependents: Vec<Edge>,
    /// A doomed node still waits for its other dependencies, so that nothing overtakes them by way of it.
    failure: Option<Failure>,
}

#[derive(Clone, Copy)]
struct Edge {
    id: EventId,
    /// It comes from a wait list, and not from the order of a queue.
    is_listed: bool,
    /// The dependent cannot follow in the ring.
    awaits_end: bool,
}

/// A command that may start.
pub struct Ready {
    pub event: Arc<Event>,
    pub work: Work,
    pub is_doomed: bool,
    /// Some of what it waits for is still in the ring.
    pub follows_ring: bool,
}

impl Graph {
    /// A command fails if one of `wait_list` has failed. `predecessors` only pass on a failure that is still to come,
    /// and not that of an assert.
    pub fn add(
        &mut self,
        event: Arc<Event>,
        work: Option<Work>,
        wait_list: &[Arc<Event>],
        predecessors: &[Arc<Event>],
    ) {
        let id = event.id;
        let inherited = wait_list.iter().filter_map(|event| event.status().failure()).map(Failure::inherited).min();
        let mut node = Node {
            failure: if event.follows_unreported_loss() { Some(Failure::Device) } else { inherited },
            runs_on_host: matches!(work, Some(Work::Host(_))),
            asserts: matches!(&work, Some(Work::Gpu(all)) if all.iter().any(|it| it.kernel().signature.asserts)),
            event,
            work,
            is_in_ring: false,
            blockers: 0,
            pending: 0,
            pending_in_ring: 0,
            dependents: Vec::new(),
        };
        for (index, dependency) in wait_list.iter().chain(predecessors).enumerate() {
            if let Some(dependency) = self.nodes.get_mut(&dependency.id) {
                let is_listed = index < wait_list.len();
                let awaits_end = node.runs_on_host || is_listed && dependency.asserts;
                dependency.dependents.push(Edge { id, is_listed, awaits_end });
                node.pending += 1;
                node.pending_in_ring += usize::from(dependency.is_in_ring);
                node.blockers += usize::from(awaits_end || !dependency.is_in_ring);
            }
        }
        if node.blockers == 0 && node.work.is_some() {
            self.ready.push_back(id);
        }
        self.nodes_on_host += usize::from(node.runs_on_host);
        self.nodes.insert(id, node);
    }

    pub fn contains(&self, event: &Event) -> bool {
        self.nodes.contains_key(&event.id)
    }

    /// Whether a thread that waits for this command loses no time by retiring the oldest batch: the command cannot end
    /// earlier, and there is no other host work that the thread would have to start.
    pub fn waiter_may_retire(&self, event: &Event) -> bool {
        self.nodes.get(&event.id).is_some_and(|node| {
            (node.is_in_ring || node.pending_in_ring > 0) && self.nodes_on_host == usize::from(node.runs_on_host)
        })
    }

    pub fn next_ready(&mut self) -> Option<Ready> {
        let node = self.nodes.get_mut(&self.ready.pop_front()?)?;
        Some(Ready {
            event: node.event.clone(),
            work: node.work.take()?,
            is_doomed: node.failure.is_some(),
            follows_ring: node.pending > 0,
        })
    }

    /// Records that the ring will run a command before any that is added to it from now on.
    pub fn entered_ring(&mut self, event: &Event) {
        let Some(node) = self.nodes.get_mut(&event.id) else { return };
        node.is_in_ring = true;
        for Edge { id, awaits_end, .. } in node.dependents.clone() {
            let Some(dependent) = self.nodes.get_mut(&id) else { continue };
            dependent.pending_in_ring += 1;
            if !awaits_end {
                self.unblock(id);
            }
        }
    }

    /// Makes a command fail when it ends. A loss of work outranks other failures.
    pub fn doom(&mut self, id: EventId, failure: Failure) {
        if let Some(node) = self.nodes.get_mut(&id) {
            node.failure = Some(node.failure.map_or(failure, |earlier| earlier.min(failure)));
        }
    }

    pub fn end(&mut self, event: &Event) {
        let Some(node) = self.nodes.remove(&event.id) else { return };
        self.nodes_on_host -= usize::from(node.runs_on_host);
        event.advance(node.failure.map_or(Status::Complete, Status::Failed));
        for Edge { id, is_listed, awaits_end } in node.dependents {
            if let Some(failure) = node.failure.filter(|&failure| is_listed || failure != Failure::Assert) {
                self.doom(id, failure.inherited());
            }
            if let Some(dependent) = self.nodes.get_mut(&id) {
                dependent.pending -= 1;
                dependent.pending_in_ring -= usize::from(node.is_in_ring);
                if awaits_end || !node.is_in_ring {
                    self.unblock(id);
                }
            }
        }
    }

    /// Fails everything, so that nobody waits for ever.
    pub fn abandon(&mut self) {
        self.ready.clear();
        self.nodes_on_host = 0;
        self.nodes.drain().for_each(|(_, node)| node.event.advance(Status::Failed(Failure::Device)));
    }

    fn unblock(&mut self, id: EventId) {
        let node = self.nodes.get_mut(&id).expect("a blocked command has not ended");
        node.blockers -= 1;
        if node.blockers == 0 {
            self.ready.push_back(id);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::callbacks::CallbackThread;

    #[test]
    fn only_a_waiter_that_the_ring_holds_up_may_retire() {
        let thread = CallbackThread::start().unwrap();
        let [user, launch, marker] = [(); 3].map(|()| Event::user(thread.clone(), Default::default()));
        let mut graph = Graph::default();
        graph.add(user.clone(), None, &[], &[]);
        graph.add(launch.clone(), Some(Work::Gpu(Vec::new())), &[], &[]);
        graph.add(marker.clone(), Some(Work::Nothing), &[user.clone(), launch.clone()], &[]);
        let verdicts = |graph: &Graph| [&user, &launch, &marker].map(|event| graph.waiter_may_retire(event));
        assert_eq!(verdicts(&graph), [false; 3]);
        graph.entered_ring(&launch);
        assert_eq!(verdicts(&graph), [false, true, true]);
        graph.end(&launch);
        assert_eq!(verdicts(&graph), [false; 3]);
    }
}
