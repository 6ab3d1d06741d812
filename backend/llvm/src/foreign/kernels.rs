//! Gives a kernel's images, samplers and pipes the types that the importer knows them by. Only the metadata tells.

use super::builtins::own_signature;
use super::handles::{forward, is_handle};
use crate::import::image_type_fields;
use crate::llvm::{AttributeLoc, Builder, Function, Module, Type, Value};
use cruller_abi::{ImageAccess, ImageType};
use inkwell::llvm_sys::LLVMCallConv;
use inkwell::module::Linkage;

pub fn retype_handles(module: &Module) -> Result<(), String> {
    let builder = Builder::new(module);
    for old in module.kernels() {
        let (signature, wanted) = (own_signature(old), parameter_types(module, old));
        if signature.1 == wanted {
            continue;
        }
        // The old kernel becomes the body of the new one.
        let name = Value::from(old).name().into_owned();
        old.as_global_value().set_name(&format!("{name}.body"));
        let new = module.declare(&name, signature.0, &wanted);
        module.copy_metadata(old, new);
        for index in (0..).zip(&wanted).filter(|(_, ty)| !is_handle(**ty)).map(|(index, _)| AttributeLoc::Param(index))
        {
            old.attributes(index).into_iter().for_each(|attribute| new.add_attribute(index, attribute));
        }
        new.set_call_conventions(LLVMCallConv::LLVMSPIRKERNELCallConv as u32);
        old.set_call_conventions(LLVMCallConv::LLVMSPIRFUNCCallConv as u32);
        old.set_linkage(Linkage::Internal);
        module.make_inline(old);
        forward(&builder, new, &Value::from(old).name(), signature)
            .map_err(|cause| format!("in kernel '{name}': {cause}"))?;
    }
    Ok(())
}

fn parameter_types<'c>(module: &Module<'c>, kernel: Function<'c>) -> Vec<Type<'c>> {
    let texts = |kind| Value::metadata(kernel, kind).into_iter().flatten().map(Value::metadata_text);
    let mut names = texts("kernel_arg_base_type").chain(texts("kernel_arg_type"));
    let (mut accesses, mut qualifiers) = (texts("kernel_arg_access_qual"), texts("kernel_arg_type_qual"));
    let retype = |parameter: Value<'c>| {
        let [name, access, qualifiers] =
            [names.next(), accesses.next(), qualifiers.next()].map(Option::unwrap_or_default);
        let access = match access.as_str() {
            "write_only" => ImageAccess::WriteOnly,
            "read_write" => ImageAccess::ReadWrite,
            _ => ImageAccess::ReadOnly,
        };
        match image_shape(&name.replace("_depth", "")) {
            _ if is_handle(parameter.ty()) => parameter.ty(),
            _ if qualifiers.contains("pipe") => {
                module.handle_type(c"spirv.Pipe", &[(access == ImageAccess::WriteOnly).into()])
            }
            Some(shape) => {
                module.handle_type(c"spirv.Image", &image_type_fields(shape, name.contains("_depth"), access))
            }
            None if name == "sampler_t" => module.handle_type(c"spirv.Sampler", &[]),
            None => parameter.ty(),
        }
    };
    Value::parameters(kernel).into_iter().map(retype).collect()
}

fn image_shape(name: &str) -> Option<ImageType> {
    Some(match name {
        "image1d_t" => ImageType::Image1d,
        "image1d_buffer_t" => ImageType::Image1dBuffer,
        "image1d_array_t" => ImageType::Image1dArray,
        "image2d_t" => ImageType::Image2d,
        "image2d_array_t" => ImageType::Image2dArray,
        "image3d_t" => ImageType::Image3d,
        _ => return None,
    })
}
