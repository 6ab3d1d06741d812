//! The dependency graph of a context's unfinished commands and user events.
//!
//! Host work starts when everything that it waits for has ended. Other work may also follow a command that is merely
//! in the ring, since the ring keeps its order.

use crate::command::Work;
use crate::event::EventId;
use crate::{Event, Failure, Status};
use std::collections::{HashMap, VecDeque};
use std::sync::Arc;

#[derive(Default)]
pub struct Graph {
    nodes: HashMap<EventId, Node>,
    ready: VecDeque<EventId>,
}

struct Node {
    event: Arc<Event>,
    /// Taken when the node starts. A user event never has any.
    work: Option<Work>,
    runs_on_host: bool,
    is_in_ring: bool,
    /// Dependencies that keep it from starting.
    blockers: usize,
    /// Dependencies that have not ended.
    pending: usize,
    dependents: Vec<EventId>,
    /// A doomed node still waits for its other dependencies, so that nothing overtakes them by way of it.
    failure: Option<Failure>,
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
    /// A command fails if one of `wait_list` has failed. `predecessors` only pass on a failure that is still to come.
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
            event,
            work,
            is_in_ring: false,
            blockers: 0,
            pending: 0,
            dependents: Vec::new(),
        };
        for dependency in wait_list.iter().chain(predecessors) {
            if let Some(dependency) = self.nodes.get_mut(&dependency.id) {
                dependency.dependents.push(id);
                node.pending += 1;
                node.blockers += usize::from(node.runs_on_host || !dependency.is_in_ring);
            }
        }
        if node.blockers == 0 && node.work.is_some() {
            self.ready.push_back(id);
        }
        self.nodes.insert(id, node);
    }

    pub fn contains(&self, event: &Event) -> bool {
        self.nodes.contains_key(&event.id)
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
        for id in node.dependents.clone() {
            if self.nodes.get(&id).is_some_and(|dependent| !dependent.runs_on_host) {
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
        event.advance(node.failure.map_or(Status::Complete, Status::Failed));
        for id in node.dependents {
            if let Some(failure) = node.failure {
                self.doom(id, failure.inherited());
            }
            if let Some(dependent) = self.nodes.get_mut(&id) {
                dependent.pending -= 1;
                if dependent.runs_on_host || !node.is_in_ring {
                    self.unblock(id);
                }
            }
        }
    }

    /// Fails everything, so that nobody waits for ever.
    pub fn abandon(&mut self) {
        self.ready.clear();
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
