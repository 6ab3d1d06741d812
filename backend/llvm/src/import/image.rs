//! The types that clang gives images, samplers and pipes, as SPIR-V spells them.

use crate::llvm::{Type, TypeKind};
use cruller_abi::{ArgKind, ImageAccess, ImageType};

/// The kind of an argument of this type, if that is an image, a sampler or a pipe that we have.
pub fn handle_kind(ty: Type) -> Option<ArgKind> {
    let text = (ty.kind() == TypeKind::LLVMTargetExtTypeKind).then(|| ty.to_string())?;
    let fields: Vec<_> = text.strip_prefix("target(")?.strip_suffix(')')?.split(", ").collect();
    let ["\"spirv.Image\"", _texel, dimensions, _depth, array, "0", _sampled, _format, access] = fields[..] else {
        return match fields[..] {
            ["\"spirv.Sampler\""] => Some(ArgKind::Sampler),
            ["\"spirv.Pipe\"", "0"] => Some(ArgKind::Pipe(ImageAccess::ReadOnly)),
            ["\"spirv.Pipe\"", "1"] => Some(ArgKind::Pipe(ImageAccess::WriteOnly)),
            _ => None,
        };
    };
    let image = match (dimensions, array) {
        ("0", "0") => ImageType::Image1d,
        ("0", "1") => ImageType::Image1dArray,
        ("1", "0") => ImageType::Image2d,
        ("1", "1") => ImageType::Image2dArray,
        ("2", "0") => ImageType::Image3d,
        ("5", "0") => ImageType::Image1dBuffer,
        _ => return None,
    };
    let accesses = [ImageAccess::ReadOnly, ImageAccess::WriteOnly, ImageAccess::ReadWrite];
    Some(ArgKind::Image(image, *accesses.get(access.parse::<usize>().ok()?)?))
}
