//! A kernel's arguments and attributes, from its parameters and clang's metadata.

use super::{image, layout};
use crate::llvm::{AttributeLoc, Function, Module, Value, attribute_kind};
use cruller_abi::{Arg, ArgKind, SUB_GROUP_SIZES, Signature};
use cruller_codegen::ir::Space;

/// Each takes a binding-table slot. It is as many as `CL_DEVICE_MAX_PARAMETER_SIZE` has room for, and more.
const MOST_BUFFERS: usize = 200;

/// Kernels cast a `local char *` to wider types, and ask for no alignment.
const LEAST_LOCAL_ALIGNMENT: u32 = 16;

pub fn read<'c>(module: &Module<'c>, kernel: Function<'c>) -> Result<Signature, String> {
    let texts = |kind| Value::metadata(kernel, kind).unwrap_or_default().into_iter().map(Value::metadata_text);
    let mut names = texts("kernel_arg_name");
    let mut type_names = texts("kernel_arg_type");
    let mut qualifiers = texts("kernel_arg_type_qual");
    let mut args = Vec::new();
    for (index, parameter) in (0..).zip(Value::parameters(kernel)) {
        let qualifiers = qualifiers.next().unwrap_or_default();
        args.push(Arg {
            kind: kind(module, kernel, index, parameter)?,
            name: names.next().unwrap_or_default(),
            type_name: type_names.next().unwrap_or_default(),
            is_const: qualifiers.contains("const"),
            is_restrict: qualifiers.contains("restrict"),
            is_volatile: qualifiers.contains("volatile"),
        });
    }

    let required_group_size = group_size(kernel, "reqd_work_group_size");
    let spelled = |name| group_size(kernel, name).map(|[x, y, z]| format!("{name}({x},{y},{z})"));
    let width = required_sub_group_size(kernel)?;
    let spelled_width = width.map(|width| format!("intel_reqd_sub_group_size({width})"));
    let attributes =
        [spelled("reqd_work_group_size"), spelled("work_group_size_hint"), vector_hint(kernel), spelled_width];
    let attributes = attributes.into_iter().flatten().collect::<Vec<_>>().join(" ");
    let name = Value::from(kernel).name().into_owned();
    let signature = Signature {
        name,
        args,
        required_group_size,
        required_sub_group_size: width,
        sub_group_size: width,
        allows_partial_groups: false,
        attributes,
        ..Signature::default()
    };
    if signature.args.len() > usize::from(u16::MAX) || signature.surface_args().count() > MOST_BUFFERS {
        return Err(format!("a kernel takes at most {} arguments, and {MOST_BUFFERS} buffers and images", u16::MAX));
    }
    Ok(signature)
}

fn kind<'c>(module: &Module<'c>, kernel: Function<'c>, index: u32, parameter: Value<'c>) -> Result<ArgKind, String> {
    let ty = parameter.ty();
    layout::scalars(ty)?;
    if let Some(kind) = image::handle_kind(ty) {
        return Ok(kind);
    }
    if let Some(value) = module.byval_type(kernel, index).or(ty.address_space().is_none().then_some(ty)) {
        return Ok(ArgKind::Value { size: module.size_of(value) as u32 });
    }
    match layout::space(ty)? {
        Space::Global => Ok(ArgKind::Global),
        Space::Constant => Ok(ArgKind::Constant),
        Space::Local => {
            let stated = kernel.get_enum_attribute(AttributeLoc::Param(index), attribute_kind("align"));
            let align = stated.map_or(1, |align| align.get_enum_value() as u32);
            Ok(ArgKind::Local { align: align.max(LEAST_LOCAL_ALIGNMENT) })
        }
        Space::Private | Space::Generic => Err(format!("argument {index} points to private or generic memory")),
    }
}

pub fn group_size(kernel: Function, kind: &str) -> Option<[u32; 3]> {
    let sizes = Value::metadata(kernel, kind)?.into_iter().map(|size| size.unsigned()?.try_into().ok());
    sizes.collect::<Option<Vec<u32>>>()?.try_into().ok()
}

pub fn required_sub_group_size(kernel: Function) -> Result<Option<u8>, String> {
    let stated = Value::metadata(kernel, "intel_reqd_sub_group_size").and_then(|sizes| sizes.first()?.unsigned());
    let offered = |size| SUB_GROUP_SIZES.into_iter().find(|&offered| u64::from(offered) == size);
    let refusal = |size| format!("intel_reqd_sub_group_size({size}) is not one of {SUB_GROUP_SIZES:?}");
    stated.map(|size| offered(size).ok_or_else(|| refusal(size))).transpose()
}

fn vector_hint(kernel: Function) -> Option<String> {
    let [example, is_signed] = Value::metadata(kernel, "vec_type_hint")?.try_into().ok()?;
    let ty = example.ty();
    let sign = if is_signed.is_zero() { "u" } else { "" };
    let element = match ty.scalar().int_bits() {
        Some(8) => format!("{sign}char"),
        Some(16) => format!("{sign}short"),
        Some(32) => format!("{sign}int"),
        Some(_) => format!("{sign}long"),
        None => ty.scalar().to_string(),
    };
    Some(format!("vec_type_hint({element}{})", ty.lanes().map(|lanes| lanes.to_string()).unwrap_or_default()))
}
