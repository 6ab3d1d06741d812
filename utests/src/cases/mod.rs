//! The cases, by subject. Each checks the device against the specification or against a computation on the host.

mod address_spaces;
mod api;
mod api_extensions;
mod arithmetic_extensions;
mod asserts;
mod buffers;
mod build_options;
mod c11_atomics;
mod collectives;
mod control_flow;
mod dialects;
mod dma_bufs;
mod events;
mod images;
mod invalid_calls;
mod launches;
mod linking;
mod media_blocks;
mod memory;
mod partial_groups;
mod pipes;
mod printf;
mod programs;
mod sharing_calls;
mod spirv;
mod sub_group_blocks;
mod sub_groups;
mod translated_code;
mod typed;
mod unified;
mod work_groups;

use crate::fixture::Case;

pub fn all() -> Vec<Case> {
    [
        api::CASES,
        api_extensions::CASES,
        programs::CASES,
        build_options::CASES,
        invalid_calls::CASES,
        linking::CASES,
        spirv::CASES,
        partial_groups::CASES,
        buffers::CASES,
        dma_bufs::CASES,
        sharing_calls::CASES,
        unified::CASES,
        events::CASES,
        launches::CASES,
        control_flow::CASES,
        translated_code::CASES,
        memory::CASES,
        work_groups::CASES,
        &collectives::cases(),
        &sub_groups::cases(),
        &sub_group_blocks::cases(),
        &media_blocks::cases(),
        &c11_atomics::cases(),
        &arithmetic_extensions::cases(),
        address_spaces::CASES,
        dialects::CASES,
        pipes::CASES,
        printf::CASES,
        asserts::CASES,
        &images::cases(),
        &typed::cases(),
    ]
    .concat()
}
