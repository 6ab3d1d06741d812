//! Tells the model's observers what a walker's state does not: names, and the exact bounds of arguments.

use crate::launch::BoundArg;
use crate::ndrange::Walk;
use crate::{Buffer, Launch};
use cruller_abi::{ArgKind, Surface, Untraced};
use cruller_notes::{Argument, Extent, Grid, Region, Role, WalkerNotes};

/// `None` unless the kernel was compiled with notes.
pub fn of_walker(launch: &Launch, walk: &Walk) -> Option<WalkerNotes> {
    let (notes, kernel) = (launch.executable.notes(launch.kernel_index)?, launch.kernel());
    let (signature, range) = (&kernel.signature, launch.range);
    let mut regions = regions(launch);
    let extent = |(index, arg): (u16, &BoundArg)| match *arg {
        BoundArg::Local { offset, bytes } => Extent::Local { offset, bytes },
        // It may lie just past the end of its block.
        BoundArg::Address(address) => {
            let holds = |it: &Region| it.address.is_some_and(|start| (start..=start + it.bytes).contains(&address));
            regions.iter().position(holds).map_or(Extent::None, Extent::Region)
        }
        _ => {
            let is_own =
                |it: &Region| matches!(it.role, Role::Buffer(n) | Role::Image(n) | Role::Pipe(n) if n == index);
            regions.iter().position(is_own).map_or(Extent::None, Extent::Region)
        }
    };
    let extents = (0..).zip(&launch.args).map(extent);
    let arguments = signature.args.iter().zip(extents).map(|(arg, extent)| Argument { name: arg.name.clone(), extent });
    let arguments = arguments.collect();
    let written: Vec<_> = regions.iter().filter(|it| it.may_be_written).map(|it| it.allocation).collect();
    regions.iter_mut().for_each(|region| region.may_be_written = written.contains(&region.allocation));
    Some(WalkerNotes {
        launch: launch.number,
        name: signature.alias.clone().filter(|_| signature.name.starts_with("_Z")).unwrap_or(signature.name.clone()),
        kernel: notes,
        is_drivers: launch.is_builtin,
        may_leave_early: signature.asserts,
        runs_in_step: signature.most_group_items.is_some(),
        spill_bytes: kernel.stats.spill_bytes,
        private_slot: signature.slot(Surface::Private),
        private_bytes_per_thread: kernel.private_bytes_per_thread,
        grid: Grid { offset: range.offset, global: range.global, local: range.local, first_group: walk.first_group },
        arguments,
        regions,
    })
}

fn regions(launch: &Launch) -> Vec<Region> {
    let (kernel, executable) = (launch.kernel(), &launch.executable);
    let empty = |role, surface: Option<Surface>| Region {
        role,
        slot: surface.map(|surface| kernel.signature.slot(surface)),
        address: None,
        allocation: 0,
        offset: 0,
        bytes: 0,
        may_be_written: kernel.untraced == Untraced::Writes
            || kernel.bindings.iter().any(|binding| Some(binding.surface) == surface && binding.written),
        written: None,
    };
    let placed = |region, allocation: &super::Allocation, offset: u64, bytes: usize| Region {
        address: allocation.pinned_at().map(|start| start + offset),
        allocation: allocation.buffer.handle(),
        offset,
        bytes: bytes as u64,
        ..region
    };
    let of_buffer = |region: Region, buffer: &Buffer| {
        // No observer follows the bytes of images, pipes and the driver's copies.
        if launch.is_builtin || !matches!(region.role, Role::Buffer(_)) {
            buffer.allocation.note_contents();
        }
        let region = Region { written: buffer.allocation.written_by_kernels(), ..region };
        placed(region, &buffer.allocation, buffer.offset as u64, buffer.size())
    };
    let of_argument = |arg: u16| {
        let role = match kernel.signature.args[usize::from(arg)].kind {
            ArgKind::Image(..) => Role::Image(arg),
            ArgKind::Pipe(_) => Role::Pipe(arg),
            _ => Role::Buffer(arg),
        };
        let region = empty(role, Some(Surface::Arg(arg)));
        if let Some(buffer) = launch.buffer(arg) { of_buffer(region, buffer) } else { region }
    };
    let data = executable
        .data
        .as_ref()
        .map(|data| placed(empty(Role::ProgramData, Some(Surface::ProgramData)), data, 0, executable.data_bytes()));
    let printout = launch.printout.as_ref().map(|printout| {
        placed(empty(Role::Printf, Some(Surface::Printf)), &printout.buffer, 0, printout.bytes as usize)
    });
    let shared = launch.reachable.iter().map(|buffer| of_buffer(empty(Role::Shared, None), buffer));
    kernel.signature.surface_args().map(of_argument).chain(data).chain(printout).chain(shared).collect()
}
