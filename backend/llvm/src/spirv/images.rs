//! Images and samplers.

use super::calls::{Arg, Sign};
use super::groups::block_suffix;
use super::instructions::Translation;
use super::types::{INT, Image, LONG, SAMPLER, Scalar, Type};
use super::{Operands, Result, Translator, Value};
use cruller_abi::{Addressing, ImageAccess, ImageType, Sampler};
use spirv::{Op, SamplerAddressingMode};

/// `CLK_R` and `CLK_SNORM_INT8`. SPIR-V counts from 0 in the same order.
const FIRST_CHANNEL_ORDER: u64 = 0x10b0;
const FIRST_CHANNEL_TYPE: u64 = 0x10d0;

impl Type {
    pub fn image(&self) -> Result<Image> {
        match *self {
            Self::Image(image) | Self::SampledImage(image) => Ok(image),
            _ => Err(format!("{self} is not an image")),
        }
    }
}

fn image_arg(value: &Value) -> Result<Arg> {
    let Image { shape, is_depth, access } = value.ty.image()?;
    let shape = match shape {
        ImageType::Image1d => "1d",
        ImageType::Image1dBuffer => "1d_buffer",
        ImageType::Image1dArray => "1d_array",
        ImageType::Image2d => "2d",
        ImageType::Image2dArray => "2d_array",
        ImageType::Image3d => "3d",
    };
    let access = match access {
        ImageAccess::ReadOnly => "ro",
        ImageAccess::WriteOnly => "wo",
        ImageAccess::ReadWrite => "rw",
    };
    Ok(Arg::named(value, &format!("ocl_image{shape}{}_{access}", if is_depth { "_depth" } else { "" })))
}

/// The ending of `read_image` and `write_image`, and the texel that they take. Signs change no bits in either.
fn texel(image: Image, scalar: Scalar) -> (&'static str, Type) {
    let ending = match scalar {
        Scalar::Float(16) => "h",
        Scalar::Float(_) => "f",
        Scalar::Int(_) => "ui",
    };
    (ending, Type::Number(scalar, if image.is_depth { 1 } else { 4 }))
}

impl Translator<'_> {
    pub fn image(&mut self, op: Op, ty: &Type, mut operands: Operands) -> Translation {
        use Op::*;
        Ok(Some(match op {
            ConstantSampler => {
                let addressing = match operands.choice(SamplerAddressingMode::from_u32)? {
                    SamplerAddressingMode::None => Addressing::None,
                    SamplerAddressingMode::ClampToEdge => Addressing::ClampToEdge,
                    SamplerAddressingMode::Clamp => Addressing::Clamp,
                    SamplerAddressingMode::Repeat => Addressing::Repeat,
                    SamplerAddressingMode::RepeatMirrored => Addressing::MirroredRepeat,
                };
                let sampler = Sampler { addressing, normalized: operands.word()? != 0, linear: operands.word()? != 0 };
                self.call("__translate_sampler_initializer", &SAMPLER, &[&Value::int(&INT, sampler.bits().into())])
            }
            SampledImage => {
                let [image, sampler] = self.take(&mut operands)?;
                let half = self.emit(ty, format_args!("insertvalue {ty} undef, {image}, 0"));
                self.emit(ty, format_args!("insertvalue {half}, {sampler}, 1"))
            }
            Image => self.next(&mut operands).map(|pair| self.emit(ty, format_args!("extractvalue {pair}, 0")))?,
            // There is one level of detail, so the image operands say nothing that matters.
            ImageSampleExplicitLod | ImageRead => {
                let [source, coordinate] = self.take(&mut operands)?;
                let image = source.ty.image()?;
                let mut args = match op {
                    ImageRead => vec![image_arg(&source)?],
                    _ => vec![
                        image_arg(&self.emit(&Type::Image(image), format_args!("extractvalue {source}, 0")))?,
                        Arg::named(&self.emit(&SAMPLER, format_args!("extractvalue {source}, 1")), "ocl_sampler"),
                    ],
                };
                args.push(self.coordinate(image, &coordinate)?);
                let (ending, texel) = texel(image, ty.scalar()?);
                let color = self.builtin(&format!("read_image{ending}"), &texel, &args);
                self.with_lanes(&color, ty.lanes()?)?
            }
            ImageWrite => {
                let [target, coordinate, color] = self.take(&mut operands)?;
                let (ending, texel) = texel(target.ty.image()?, color.ty.scalar()?);
                let color = Arg::number(&self.with_lanes(&color, texel.lanes()?)?, Sign::Unsigned)?;
                let args = [image_arg(&target)?, self.coordinate(target.ty.image()?, &coordinate)?, color];
                self.builtin(&format!("write_image{ending}"), ty, &args)
            }
            ImageQueryOrder | ImageQueryFormat => {
                let (name, first) = match op {
                    ImageQueryOrder => ("get_image_channel_order", FIRST_CHANNEL_ORDER),
                    _ => ("get_image_channel_data_type", FIRST_CHANNEL_TYPE),
                };
                let image = image_arg(&self.next(&mut operands)?)?;
                let code = self.builtin(name, &INT, &[image]);
                self.binary("sub", &code, &Value::int(&INT, first))
            }
            ImageQuerySize | ImageQuerySizeLod => self.next(&mut operands).and_then(|image| self.size(ty, &image))?,
            SubgroupImageBlockReadINTEL | SubgroupImageBlockWriteINTEL => self.image_block("block", ty, operands)?,
            SubgroupImageMediaBlockReadINTEL | SubgroupImageMediaBlockWriteINTEL => {
                self.image_block("media_block", ty, operands)?
            }
            _ => return Ok(None),
        }))
    }

    /// Drops elements, or adds zeros.
    fn with_lanes(&mut self, value: &Value, lanes: u32) -> Result<Value> {
        if value.ty.lanes()? == lanes {
            return Ok(value.clone());
        }
        let elements = self.lanes(value)?;
        self.gather(&Type::Number(value.ty.scalar()?, lanes), &elements)
    }

    fn coordinate(&mut self, image: Image, coordinate: &Value) -> Result<Arg> {
        let dimensions = 1 + u32::from(image.shape.has_rows()) + u32::from(image.shape.has_slices());
        Arg::number(&self.with_lanes(coordinate, dimensions.next_power_of_two())?, Sign::Signed)
    }

    fn size(&mut self, ty: &Type, image: &Value) -> Result<Value> {
        let shape = image.ty.image()?.shape;
        let queries = [
            (true, "get_image_width", INT),
            (shape.has_rows(), "get_image_height", INT),
            (shape == ImageType::Image3d, "get_image_depth", INT),
            (shape.is_array(), "get_image_array_size", LONG),
        ];
        let mut sizes = Vec::new();
        for (_, name, result) in queries.into_iter().filter(|(applies, ..)| *applies) {
            let size = self.builtin(name, &result, &[image_arg(image)?]);
            sizes.push(self.resize(&size, ty.scalar()?.bits(), false)?);
        }
        self.gather(ty, &sizes)
    }

    /// The operands are an image, where the block lies, and for a write its data.
    fn image_block(&mut self, kind: &str, ty: &Type, mut operands: Operands) -> Result<Value> {
        let (image, mut values) = (image_arg(&self.next(&mut operands)?)?, self.take_rest(operands)?);
        let data = if matches!(ty, Type::Void) { values.pop() } else { None };
        let suffix = block_suffix(data.as_ref().map_or(ty, |data| &data.ty))?;
        let name = format!("intel_sub_group_{kind}_{}_{suffix}", if data.is_some() { "write" } else { "read" });
        let places = values.iter().map(|value| Arg::number(value, Sign::Signed));
        let mut args = places.chain(data.map(|data| Arg::number(&data, Sign::Unsigned))).collect::<Result<Vec<_>>>()?;
        args.insert(if kind == "block" { 0 } else { args.len() }, image);
        Ok(self.builtin(&name, ty, &args))
    }
}
