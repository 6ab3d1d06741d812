//! The images that only media block messages reach.
//!
//! Those messages take a surface's width for a count of dwords (Sandy Bridge PRM vol. 4 part 1, SURFACE_STATE), so they
//! find the right edge of narrower texels only if the image is bound for them alone.

use crate::CompileError;
use crate::ir::{Function, ImageOp, Op, Unit};
use cruller_abi::{ArgKind, ImageType, Surface};

pub fn find(unit: &Unit) -> Result<Vec<Surface>, CompileError> {
    // The slots of each kind of access. `None` is a slot that is chosen at run time.
    let (mut regions, mut blocks, mut texels) = (Vec::new(), Vec::new(), Vec::new());
    for inst in unit.functions.iter().flat_map(Function::insts) {
        let slots = match inst.op {
            Op::Image(ImageOp::LoadRegion(_) | ImageOp::StoreRegion(_)) => &mut regions,
            Op::Image(ImageOp::LoadBlock(_) | ImageOp::StoreBlock(_)) => &mut blocks,
            Op::Image(ImageOp::Sample | ImageOp::Load | ImageOp::Store) => &mut texels,
            _ => continue,
        };
        slots.push(inst.args[0].constant().map(|binding| binding as u8));
    }
    if regions.contains(&None) && texels.contains(&None) {
        let what = "choosing at run time both the image of a media block and that of a texel";
        return Err(CompileError::Unsupported(what.into()));
    }
    let only_has_blocks = |&surface: &Surface| {
        let slot = Some(unit.signature.slot(surface));
        let may_reach = |slots: &[Option<u8>]| slots.contains(&slot) || slots.contains(&None);
        // `cl_intel_media_block_io` keeps its images from other uses, and `cl_intel_subgroups` does not.
        may_reach(&regions) && !texels.contains(&slot) || may_reach(&blocks) && !may_reach(&texels)
    };
    let is_plane =
        |&arg: &u16| matches!(unit.signature.args[usize::from(arg)].kind, ArgKind::Image(ImageType::Image2d, _));
    Ok(unit.signature.image_args().filter(is_plane).map(Surface::Arg).filter(only_has_blocks).collect())
}
