//! The types that clang gives images, samplers and pipes, as SPIR-V spells them.

use crate::llvm::{Type, TypeKind};
use cruller_abi::{ArgKind, ImageAccess, ImageType};

/// Each with its `Dim`.
const SHAPES: [(ImageType, u32); 6] = [
    (ImageType::Image1d, 0),
    (ImageType::Image1dArray, 0),
    (ImageType::Image2d, 1),
    (ImageType::Image2dArray, 1),
    (ImageType::Image3d, 2),
    (ImageType::Image1dBuffer, 5),
];

pub fn image_shape(dim: u32, is_array: bool) -> Option<ImageType> {
    SHAPES.into_iter().find(|&(shape, own)| own == dim && shape.is_array() == is_array).map(|(shape, _)| shape)
}

/// The numbers of `target("spirv.Image", void, …)`.
pub fn image_type_fields(shape: ImageType, is_depth: bool, access: ImageAccess) -> [u32; 7] {
    let (_, dim) = SHAPES.into_iter().find(|&(own, _)| own == shape).expect("every shape is listed");
    [dim, is_depth.into(), shape.is_array().into(), 0, 0, 0, access as u32]
}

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
    let image = image_shape(dimensions.parse().ok()?, array != "0")?;
    let accesses = [ImageAccess::ReadOnly, ImageAccess::WriteOnly, ImageAccess::ReadWrite];
    Some(ArgKind::Image(image, *accesses.get(access.parse::<usize>().ok()?)?))
}
