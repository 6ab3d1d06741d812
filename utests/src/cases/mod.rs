//! The cases, by subject. Each checks the device against the specification or against a computation on the host.

mod api;
mod buffers;
mod control_flow;
mod events;
mod floats;
mod integers;
mod launches;
mod linking;
mod memory;
mod partial_groups;
mod programs;
mod work_groups;

use crate::fixture::Case;

pub fn all() -> Vec<Case> {
    [
        api::CASES,
        programs::CASES,
        linking::CASES,
        partial_groups::CASES,
        buffers::CASES,
        events::CASES,
        launches::CASES,
        &integers::cases(),
        floats::CASES,
        control_flow::CASES,
        memory::CASES,
        work_groups::CASES,
    ]
    .concat()
}
