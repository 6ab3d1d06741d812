//! The two forms of a three-source instruction, and their translation to and from ordinary regions.
//!
//! Align16 has no single channel and cannot replicate a double. iga64 spells both with write masks and swizzles, and
//! so do we.

use super::fields::{self as f, align1, align16};
use super::read::{Read, Reader};
use super::write::{Writer, Written, register_code, require};
use super::{DecodeError, EncodeError};
use crate::device::{Device, Platform, ThreeSourceForm};
use crate::inst::{Align16, Dst, Instruction, Opcode, Place, Reg, Region, Src, Type};

const XYZW: [u8; 4] = [0, 1, 2, 3];
/// The first and the second double of 16 bytes, for both channels.
const DOUBLE_SWIZZLES: [[u8; 4]; 2] = [[0, 1, 0, 1], [2, 3, 2, 3]];
const ALIGN16_VECTOR: Region = Region::new(4, 4, 1);

pub(super) fn write(writer: &mut Writer, inst: &Instruction) -> Written {
    let modifiers =
        inst.src.iter().rev().fold(0, |bits, src| bits << 2 | u8::from(src.negate) << 1 | u8::from(src.abs));
    writer.put(writer.layout.three_source_modifiers, modifiers, "modifier")?;
    match (writer.device.three_source_form, inst.align16) {
        (ThreeSourceForm::Align1, None) => write_align1(writer, inst),
        (ThreeSourceForm::Align1, Some(_)) => Err(EncodeError::Field("access mode")),
        (ThreeSourceForm::Align16, None) => write_align16(writer, &to_align16(inst)?),
        (ThreeSourceForm::Align16, Some(_)) => write_align16(writer, inst),
    }
}

pub(super) fn read(reader: Reader, inst: &mut Instruction) -> Read<()> {
    match (reader.device.three_source_form, inst.align16) {
        (ThreeSourceForm::Align1, None) => read_align1(reader, inst)?,
        (ThreeSourceForm::Align16, Some(_)) => read_align16(reader, inst)?,
        _ => return Err(DecodeError::Field("access mode")),
    }
    let modifiers = reader.get(reader.layout.three_source_modifiers);
    for (index, src) in inst.src.iter_mut().enumerate() {
        (src.abs, src.negate) = (modifiers >> (2 * index) & 1 != 0, modifiers >> (2 * index) & 2 != 0);
    }
    if let Some(plain) = from_align16(inst) {
        *inst = plain;
    }
    Ok(())
}

fn grf(place: Place) -> Written<(u8, u8)> {
    match place {
        Place::Direct { reg: reg @ Reg::Grf(_), byte } => Ok((register_code(reg)?.1, byte)),
        _ => Err(EncodeError::Field("three-source operand outside the general registers")),
    }
}

fn moved(place: Place, bytes: i8) -> Place {
    match place {
        Place::Direct { reg, byte } => Place::Direct { reg, byte: byte.wrapping_add_signed(bytes) },
        other => other,
    }
}

/// The Align16 instruction that does what a plain one says.
fn to_align16(plain: &Instruction) -> Written<Instruction> {
    let mut inst = *plain;
    let mut selects = Align16::IDENTITY;
    let past_group = grf(plain.dst.place)?.1 % 16;
    if plain.exec_size == 1 {
        let size = plain.dst.ty.bytes() as u8;
        require(size >= 4 && past_group.is_multiple_of(size), "scalar three-source destination")?;
        // Another channel than the first would take another bit of the mask and of the flag.
        let unconditional = plain.no_mask && plain.predicate.is_none() && plain.condition.is_none();
        require(past_group == 0 || unconditional, "scalar three-source destination")?;
        inst.exec_size = 16 / size;
        inst.dst = Dst { place: moved(plain.dst.place, -(past_group as i8)), stride: 1, ..plain.dst };
        selects.write_mask = ((1 << (size / 4)) - 1) << (past_group / 4);
    } else {
        require(past_group == 0 && plain.dst.stride == 1, "three-source destination")?;
    }
    for (src, swizzle) in inst.src.iter_mut().zip(&mut selects.swizzles) {
        let past_group = grf(src.place)?.1 % 16;
        src.region = match src.region.stride(plain.exec_size) {
            Some(0) if src.ty.bytes() < 8 => Region::SCALAR,
            Some(0) if plain.exec_size <= 2 && past_group.is_multiple_of(8) => {
                *swizzle = DOUBLE_SWIZZLES[usize::from(past_group / 8)];
                src.place = moved(src.place, -(past_group as i8));
                ALIGN16_VECTOR
            }
            Some(1) if past_group == 0 => ALIGN16_VECTOR,
            _ => return Err(EncodeError::Field("three-source region")),
        };
    }
    Ok(Instruction { align16: Some(selects), ..inst })
}

/// The plain instruction that `to_align16` turns into this one, if there is one.
fn from_align16(inst: &Instruction) -> Option<Instruction> {
    let selects = inst.align16.filter(|_| inst.opcode != Opcode::Madm)?;
    let mut plain = Instruction { align16: None, ..*inst };
    if selects.write_mask != 0xf {
        plain.exec_size = 1;
        plain.dst.place = moved(inst.dst.place, 4 * selects.write_mask.trailing_zeros() as i8);
    }
    for (src, swizzle) in plain.src.iter_mut().zip(selects.swizzles) {
        if let Some(half) = DOUBLE_SWIZZLES.iter().position(|candidate| *candidate == swizzle) {
            *src = Src { place: moved(src.place, 8 * half as i8), region: Region::SCALAR, ..*src };
        } else if src.region != Region::SCALAR {
            src.region = Region::strided(1, src.ty, plain.exec_size, grf(src.place).ok()?.1);
        }
    }
    let same_predicate = inst.predicate.is_none_or(|predicate| predicate.control as u8 == 1);
    (same_predicate && to_align16(&plain) == Ok(*inst)).then_some(plain)
}

/// Broadwell lacks the bits that mix halves with floats (Mesa `brw_eu_compact.c`).
fn mixes_halves(device: Device) -> bool {
    device.has_half_type && device.platform() != Platform::Bdw
}

fn write_align16(writer: &mut Writer, inst: &Instruction) -> Written {
    let (layout, selects) = (writer.layout, inst.align16.unwrap_or(Align16::IDENTITY));
    writer.set(f::ALIGN16, true);
    writer.put_code(f::EXEC_SIZE, f::EXEC_SIZES, inst.exec_size, "execution size")?;
    let (number, byte) = grf(inst.dst.place)?;
    require(byte.is_multiple_of(4) && inst.dst.stride == 1, "three-source destination")?;
    writer.put(f::THREE_SOURCE_DST_NUMBER, number, "register")?;
    writer.put(align16::DST_DWORD, byte / 4, "subregister")?;
    writer.put(align16::WRITE_MASK, selects.write_mask, "write mask")?;
    writer.put_code(layout.align16_dst_type, align16::TYPES, inst.dst.ty, "three-source type")?;
    writer.put_code(layout.align16_src_type, align16::TYPES, inst.src[0].ty, "three-source type")?;
    let mixes = mixes_halves(writer.device);
    let mixable = |ty| mixes && matches!(ty, Type::F | Type::HF);
    for (index, src) in inst.src.iter().enumerate() {
        require(src.ty == inst.src[0].ty || mixable(src.ty) && mixable(inst.src[0].ty), "three-source type")?;
        if index > 0 && mixes {
            writer.set(align16::IS_HALF[index - 1], src.ty == Type::HF);
        }
        let (number, byte) = grf(src.place)?;
        require(byte.is_multiple_of(if mixes { 2 } else { 4 }), "subregister")?;
        writer.put(f::THREE_SOURCE_NUMBERS[index], number, "register")?;
        writer.put_parts(&align16::WORD[index], u64::from(byte / 2), "subregister")?;
        writer.put(align16::SWIZZLE[index], f::swizzle_code(selects.swizzles[index]), "swizzle")?;
        if src.region == Region::SCALAR {
            writer.set(align16::REPLICATE[index], true);
            writer.leave_unused(&[align16::SWIZZLE[index]]);
        }
    }
    Ok(())
}

fn read_align16(reader: Reader, inst: &mut Instruction) -> Read<()> {
    let ty = |field| reader.code(field, align16::TYPES, "three-source type");
    let dst = Reg::Grf(reader.get(f::THREE_SOURCE_DST_NUMBER));
    inst.dst = Dst::reg(dst, 4 * reader.get(align16::DST_DWORD), ty(reader.layout.align16_dst_type)?);
    let mut selects = Align16 { write_mask: reader.get(align16::WRITE_MASK), ..Align16::IDENTITY };
    let first_type = ty(reader.layout.align16_src_type)?;
    for (index, src) in inst.src.iter_mut().enumerate() {
        let ty = match first_type {
            Type::F | Type::HF if index > 0 && mixes_halves(reader.device) => {
                if reader.is_set(align16::IS_HALF[index - 1]) { Type::HF } else { Type::F }
            }
            _ => first_type,
        };
        let byte = 2 * f::gather(&align16::WORD[index], reader.word) as u8;
        *src = Src::reg(Reg::Grf(reader.get(f::THREE_SOURCE_NUMBERS[index])), byte, ty);
        selects.swizzles[index] = XYZW;
        if !reader.is_set(align16::REPLICATE[index]) {
            src.region = ALIGN16_VECTOR;
            selects.swizzles[index] = f::swizzle(reader.get(align16::SWIZZLE[index]).into());
        }
    }
    inst.align16 = Some(selects);
    Ok(())
}

/// The region that Gen11 makes of two strides. src2 has only the horizontal one.
fn align1_region(vertical: u8, horizontal: u8, exec_size: u8) -> Region {
    let width = match (vertical, horizontal) {
        (_, 0) => 1,
        (0, _) => exec_size.min(16),
        _ => (vertical / horizontal).max(1),
    };
    Region::new(vertical, width, horizontal)
}

/// The vertical and horizontal stride that stand for a source's region on Gen11.
pub(crate) fn align1_strides(inst: &Instruction, index: usize) -> Option<(u8, u8)> {
    let region = inst.src[index].region;
    let (vertical, horizontal) = (region.vertical, region.horizontal);
    if index < 2
        && align1::VERTICAL_STRIDES.contains(&vertical)
        && align1_region(vertical, horizontal, inst.exec_size) == region
    {
        return Some((vertical, horizontal));
    }
    // A single channel keeps the stride that it was given, so that decoding loses nothing.
    let stride = if inst.exec_size == 1 { horizontal } else { region.stride(inst.exec_size)? };
    Some((if index == 2 || stride == 0 { 0 } else { 8 }, stride))
}

fn write_align1(writer: &mut Writer, inst: &Instruction) -> Written {
    let types = if inst.dst.ty.is_float() { align1::FLOAT_TYPES } else { align1::INTEGER_TYPES };
    writer.set(align1::IS_FLOAT, inst.dst.ty.is_float());
    writer.put_code(align1::DST_TYPE, types, inst.dst.ty, "three-source type")?;
    let register = |place, accumulator_allowed| match place {
        Place::Direct { reg: reg @ (Reg::Acc(_) | Reg::Null), byte } if accumulator_allowed => {
            Ok((true, register_code(reg)?.1, byte))
        }
        _ => grf(place).map(|(number, byte)| (false, number, byte)),
    };
    let (is_accumulator, number, byte) = register(inst.dst.place, true)?;
    require(byte.is_multiple_of(8), "three-source destination")?;
    writer.set(align1::DST_IS_ACCUMULATOR, is_accumulator);
    writer.put(f::THREE_SOURCE_DST_NUMBER, number, "register")?;
    writer.put(align1::DST_QWORD, byte / 8, "subregister")?;
    writer.put_code(align1::DST_STRIDE_2, &[1, 2], inst.dst.stride, "destination stride")?;
    for (index, src) in inst.src.iter().enumerate() {
        writer.put_code(align1::TYPE[index], types, src.ty, "three-source type")?;
        if let Place::Immediate(value) = src.place {
            require(index != 1 && src.ty.bytes() == 2 && !src.has_modifier(), "three-source immediate")?;
            writer.set(align1::NOT_GRF[index], true);
            writer.put(align1::IMMEDIATE[index], value, "immediate")?;
            continue;
        }
        // src0 names the accumulator by its type alone.
        let (is_accumulator, number, byte) = register(src.place, index == 1 || index == 0 && src.ty == Type::NF)?;
        let (vertical, horizontal) = align1_strides(inst, index).ok_or(EncodeError::Field("three-source region"))?;
        writer.set(align1::NOT_GRF[index], is_accumulator && index == 1);
        writer.put(f::THREE_SOURCE_NUMBERS[index], number, "register")?;
        writer.put(align1::BYTE[index], byte, "subregister")?;
        writer.put_code(align1::VERTICAL[index], align1::VERTICAL_STRIDES, vertical, "three-source region")?;
        writer.put_code(align1::HORIZONTAL[index], f::HORIZONTAL_STRIDES, horizontal, "three-source region")?;
    }
    Ok(())
}

fn read_align1(reader: Reader, inst: &mut Instruction) -> Read<()> {
    let types = if reader.is_set(align1::IS_FLOAT) { align1::FLOAT_TYPES } else { align1::INTEGER_TYPES };
    let dst = f::register(!reader.is_set(align1::DST_IS_ACCUMULATOR), reader.get(f::THREE_SOURCE_DST_NUMBER));
    let ty = reader.code(align1::DST_TYPE, types, "three-source type")?;
    inst.dst = Dst::reg(dst, 8 * reader.get(align1::DST_QWORD), ty).with_stride(1 + reader.get(align1::DST_STRIDE_2));
    for (index, src) in inst.src.iter_mut().enumerate() {
        let ty = reader.code(align1::TYPE[index], types, "three-source type")?;
        let not_grf = reader.is_set(align1::NOT_GRF[index]);
        if not_grf && index != 1 {
            *src = Src::immediate(align1::IMMEDIATE[index].get_wide(reader.word), ty);
            continue;
        }
        let reg = f::register(!not_grf && ty != Type::NF, reader.get(f::THREE_SOURCE_NUMBERS[index]));
        let byte = reader.get(align1::BYTE[index]);
        let vertical = reader.code(align1::VERTICAL[index], align1::VERTICAL_STRIDES, "vertical stride")?;
        let horizontal = reader.code(align1::HORIZONTAL[index], f::HORIZONTAL_STRIDES, "horizontal stride")?;
        let region = match (index, inst.exec_size) {
            (2, 1) => Region::new(0, 1, horizontal),
            (2, _) => Region::strided(horizontal, ty, inst.exec_size, byte),
            _ => align1_region(vertical, horizontal, inst.exec_size),
        };
        *src = Src::reg(reg, byte, ty).with_region(region);
    }
    Ok(())
}
