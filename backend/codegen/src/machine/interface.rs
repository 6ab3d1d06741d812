//! What a kernel asks of the runtime: the values in its payload and the surfaces in its binding table.

use super::inst::{Arg, Place, Shape};
use crate::ir::{Address, Function, ImageOp, Op, Unit};
use cruller_abi::ImageAccess::{ReadOnly, ReadWrite};
use cruller_abi::{ArgKind, Binding, LaunchValue, Payload, PayloadField, Surface, Untraced};
use cruller_isa::inst::{GRF_BYTES, Type};
use std::collections::{BTreeMap, BTreeSet};

pub struct Interface {
    pub payload: Payload,
    pub uses_barrier: bool,
    /// An image fence does nothing in a kernel that cannot both read and write an image.
    pub fences_images: bool,
    pub uses_local_memory: bool,
    pub untraced: Untraced,
    /// Each surface that an access may reach, and whether one may write it.
    surfaces: BTreeMap<Surface, bool>,
}

impl Interface {
    pub fn new(unit: &Unit) -> Self {
        let mut values = BTreeSet::new();
        let mut local_ids = BTreeSet::new();
        let mut surfaces = BTreeMap::new();
        let (mut uses_barrier, mut uses_local_memory, mut fences_images) = (false, false, false);
        let mut untraced = Untraced::Nothing;
        for inst in unit.functions.iter().flat_map(Function::insts) {
            let writes = !matches!(inst.op, Op::Load(_));
            match (inst.op, inst.op.access().map(|access| access.address)) {
                // An access by its pointer names no surface.
                (Op::Launch(value @ LaunchValue::Pointer { surface: Surface::Printf, .. }), _) => {
                    values.insert(value);
                    surfaces.insert(Surface::Printf, true);
                }
                (Op::Launch(value), _) => _ = values.insert(value),
                (Op::LocalId(dimension), _) => _ = local_ids.insert(dimension),
                (Op::Barrier, _) => uses_barrier = true,
                (Op::Image(ImageOp::Fence), _) => fences_images = true,
                (_, Some(Address::Local)) => uses_local_memory = true,
                (_, Some(Address::Surface(surface))) => *surfaces.entry(surface).or_default() |= writes,
                (_, Some(Address::Flat | Address::Slot)) if writes => untraced = Untraced::Writes,
                (_, Some(Address::Flat | Address::Slot)) => untraced = untraced.max(Untraced::Reads),
                _ => {}
            }
        }
        if untraced != Untraced::Nothing {
            for surface in unit.signature.buffer_args().map(Surface::Arg).chain([Surface::ProgramData]) {
                *surfaces.entry(surface).or_default() |= untraced == Untraced::Writes;
            }
        }
        for arg in unit.signature.image_args() {
            let is_read_only = matches!(unit.signature.args[usize::from(arg)].kind, ArgKind::Image(_, ReadOnly));
            surfaces.insert(Surface::Arg(arg), !is_read_only);
        }
        fences_images &= unit.signature.args.iter().any(|arg| matches!(arg.kind, ArgKind::Image(_, ReadWrite)));
        let fields: Vec<_> =
            (0..).step_by(4).zip(values).map(|(offset, value)| PayloadField { offset, value }).collect();
        let cross_thread_grfs = (4 * fields.len() as u32).div_ceil(GRF_BYTES);
        let payload = Payload { cross_thread_grfs, fields, local_ids: local_ids.into_iter().collect() };
        Self { payload, uses_barrier, fences_images, uses_local_memory, untraced, surfaces }
    }

    /// The registers that a thread starts with, r0 included.
    pub fn grfs(&self, simd: u8) -> u32 {
        1 + self.payload.cross_thread_grfs + self.payload.per_thread_grfs(simd.into())
    }

    pub fn launch_value(&self, value: LaunchValue) -> Arg {
        let index = self.payload.fields.binary_search_by_key(&value, |field| field.value).expect("it was collected");
        Arg::new(Place::Fixed(GRF_BYTES + self.payload.fields[index].offset), Shape::SCALAR)
    }

    pub fn local_id(&self, dimension: u8, simd: u8) -> Arg {
        let index = self.payload.local_ids.binary_search(&dimension).expect("it was collected") as u32;
        let grf = 1 + self.payload.cross_thread_grfs + index * Payload::grfs_per_local_id(simd.into());
        Arg::new(Place::Fixed(grf * GRF_BYTES), Shape::packed(2)).typed(Type::UW)
    }

    /// Source: Ivy Bridge PRM vol. 2 part 2, the GPGPU thread payload.
    pub fn group_id(dimension: u8) -> Arg {
        Arg::header_dword([1, 6, 7][usize::from(dimension)])
    }

    pub fn bindings(&self, unit: &Unit, uses_private: bool, block_images: &[Surface]) -> Vec<Binding> {
        let surfaces = self.surfaces.iter().chain(uses_private.then_some((&Surface::Private, &true)));
        let mut bindings: Vec<_> = surfaces
            .map(|(&surface, &written)| Binding {
                slot: unit.signature.slot(surface),
                surface,
                written,
                counts_dwords: block_images.contains(&surface),
            })
            .collect();
        bindings.sort_by_key(|binding| binding.slot);
        bindings
    }
}
