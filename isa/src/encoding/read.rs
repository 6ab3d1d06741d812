//! The decoder's first half: it reads the fields that an instruction uses and looks at no others.

use super::fields::{self as f, Field, Layout, Operand, split_send};
use super::write::jmpi_field;
use super::{DecodeError, has_uip, three_source};
use crate::Device;
use crate::inst::{
    Align16, Branch, Condition, Descriptor, Detail, Dst, Flag, Format, Instruction, MathFunction, Opcode, Place,
    Predicate, PredicateControl, Reg, Region, SendInfo, Src, ThreadControl, Type,
};

pub(super) type Read<T> = Result<T, DecodeError>;

#[derive(Clone, Copy)]
pub(super) struct Reader {
    pub device: Device,
    pub layout: &'static Layout,
    pub word: u128,
}

pub(super) fn opcode(device: Device, word: u128) -> Read<Opcode> {
    let code = f::OPCODE.get(word);
    Opcode::from_code(code, device.generation).ok_or(DecodeError::Opcode(code))
}

pub(super) fn instruction(device: Device, word: u128, size: usize) -> Read<Instruction> {
    let reader = Reader { device, layout: f::layout(device.generation), word };
    let mut inst = reader.header(opcode(device, word)?)?;
    match inst.opcode.format() {
        Format::Bare => {}
        Format::Basic => reader.basic(&mut inst)?,
        Format::ThreeSource => three_source::read(reader, &mut inst)?,
        Format::Send => reader.send(&mut inst)?,
        Format::SplitSend => reader.split_send(&mut inst)?,
        Format::Jump | Format::Fork => reader.branch(&mut inst, size)?,
    }
    Ok(inst)
}

impl Reader {
    pub fn get(self, field: Field) -> u8 {
        field.get(self.word) as u8
    }

    pub fn is_set(self, field: Field) -> bool {
        field.is_set(self.word)
    }

    /// The entry of `codes` that the field names.
    pub fn code<T: Copy>(self, field: Field, codes: &[T], name: &'static str) -> Read<T> {
        codes.get(usize::from(self.get(field))).copied().ok_or(DecodeError::Field(name))
    }

    fn coded<T>(self, field: Field, from_code: fn(u32) -> Option<T>, name: &'static str) -> Read<T> {
        from_code(field.get(self.word)).ok_or(DecodeError::Field(name))
    }

    fn header(self, opcode: Opcode) -> Read<Instruction> {
        let layout = self.layout;
        let mut inst = Instruction {
            opcode,
            exec_size: self.code(f::EXEC_SIZE, f::EXEC_SIZES, "execution size")?,
            channel_offset: 8 * self.get(f::QUARTER) + 4 * self.get(layout.nibble),
            no_mask: self.is_set(layout.no_mask),
            flag: Flag(self.get(if opcode.format() == Format::ThreeSource {
                layout.three_source_flag
            } else {
                layout.flag
            })),
            saturate: self.is_set(f::SATURATE),
            acc_write: self.is_set(f::ACC_WRITE),
            thread_control: self.coded(f::THREAD_CONTROL, ThreadControl::from_code, "thread control")?,
            no_dependency_clear: self.is_set(layout.no_dependency_clear),
            no_dependency_check: self.is_set(layout.no_dependency_check),
            breakpoint: self.is_set(f::BREAKPOINT),
            align16: self.is_set(f::ALIGN16).then_some(Align16::IDENTITY),
            ..Instruction::NOP
        };
        if self.is_set(f::PREDICATE) {
            let control = self.coded(f::PREDICATE, PredicateControl::from_code, "predicate")?;
            inst.predicate = Some(Predicate { control, invert: self.is_set(f::PREDICATE_INVERT) });
        }
        if opcode == Opcode::Math {
            inst.detail = Detail::Math(self.coded(f::FUNCTION, MathFunction::from_code, "math function")?);
        } else if self.is_set(f::FUNCTION) && !matches!(opcode.format(), Format::Send | Format::SplitSend) {
            inst.condition = Some(self.coded(f::FUNCTION, Condition::from_code, "condition")?);
        }
        Ok(inst)
    }

    fn basic(self, inst: &mut Instruction) -> Read<()> {
        self.destination(inst)?;
        for index in 0..inst.sources().len() {
            inst.src[index] = self.source(index, inst.align16.is_some())?;
            if let Some(align16) = &mut inst.align16
                && !inst.src[index].place.is_immediate()
            {
                align16.swizzles[index] = f::swizzle(f::gather(&f::SOURCES[index].swizzle, self.word));
            }
        }
        if inst.opcode == Opcode::Dim && inst.src[0].place.is_immediate() {
            inst.src[0] = Src::immediate(f::WIDE_IMMEDIATE.get_wide(self.word), Type::DF);
            inst.flag = Flag(0);
        }
        Ok(())
    }

    fn place(self, fields: &Operand, align16: bool) -> Read<(Place, Type)> {
        let offset_mask = if align16 { !0xf } else { !0 };
        let place = if self.is_set(fields.indirect) {
            let offset = f::sign_extend(f::gather(&fields.offset, self.word) as u32, 10) as i16;
            Place::Indirect { address: self.get(fields.address), offset: offset & offset_mask }
        } else {
            let reg = f::register(fields.file.get(self.word) == f::FILE_GRF, self.get(fields.number));
            Place::Direct { reg, byte: self.get(fields.byte) & offset_mask as u8 }
        };
        Ok((place, self.code(fields.ty, self.layout.register_types, "type")?))
    }

    fn destination(self, inst: &mut Instruction) -> Read<()> {
        let (place, ty) = self.place(&self.layout.dst, inst.align16.is_some())?;
        inst.dst = Dst { place, ty, stride: self.code(f::DST_STRIDE, f::HORIZONTAL_STRIDES, "destination stride")? };
        if let Some(align16) = &mut inst.align16 {
            align16.write_mask = self.get(f::WRITE_MASK);
        }
        Ok(())
    }

    fn is_immediate(self, index: usize) -> bool {
        self.layout.src[index].file.get(self.word) == f::FILE_IMMEDIATE
    }

    fn source(self, index: usize, align16: bool) -> Read<Src> {
        if self.is_immediate(index) {
            let ty = self.code(self.layout.src[index].ty, self.layout.immediate_types, "immediate type")?;
            let field = if ty.bytes() == 8 { f::WIDE_IMMEDIATE } else { f::IMMEDIATE };
            return Ok(Src::immediate(field.get_wide(self.word), ty));
        }
        let (place, ty) = self.place(&self.layout.src[index], align16)?;
        let fields = &f::SOURCES[index];
        let vertical = match fields.vertical.get(self.word) {
            f::ROW_ADDRESSES => Region::ROW_ADDRESSES,
            _ => self.code(fields.vertical, f::VERTICAL_STRIDES, "vertical stride")?,
        };
        let region = if align16 {
            Region::new(vertical, 4, 1)
        } else {
            let horizontal = self.code(fields.horizontal, f::HORIZONTAL_STRIDES, "horizontal stride")?;
            Region::new(vertical, self.code(fields.width, f::WIDTHS, "width")?, horizontal)
        };
        Ok(Src { place, ty, region, negate: self.is_set(fields.negate), abs: self.is_set(fields.abs) })
    }

    fn message(self, descriptor_in_a0: bool, extended: Descriptor) -> Detail {
        let descriptor =
            if descriptor_in_a0 { Descriptor::Address(0) } else { Descriptor::Immediate(f::DESCRIPTOR.get(self.word)) };
        Detail::Send(SendInfo {
            sfid: self.get(f::FUNCTION),
            descriptor,
            extended,
            end_of_thread: self.is_set(f::END_OF_THREAD),
        })
    }

    fn send(self, inst: &mut Instruction) -> Read<()> {
        self.destination(inst)?;
        let (place, ty) = self.place(&self.layout.src[0], true)?;
        inst.src[0] = Src::new(place, ty, Region::SCALAR);
        let extended = if self.device.has_split_send { f::gather(&f::SEND_EXTENDED, self.word) << 16 } else { 0 };
        inst.detail = self.message(!self.is_immediate(1), Descriptor::Immediate(extended as u32));
        Ok(())
    }

    fn split_send(self, inst: &mut Instruction) -> Read<()> {
        let layout = self.layout;
        let register = |is_grf, number| f::register(self.is_set(is_grf), self.get(number));
        let ty = self.code(layout.dst.ty, layout.register_types, "type")?;
        inst.dst = Dst::reg(register(split_send::DST_IS_GRF, layout.dst.number), 0, ty);
        inst.src[0] = Src::reg(Reg::Grf(self.get(layout.src[0].number)), 0, Type::UD);
        inst.src[1] = Src::reg(register(split_send::SRC1_IS_GRF, split_send::SRC1_NUMBER), 0, Type::UD);
        let extended = if self.is_set(split_send::EXTENDED_IN_A0) {
            Descriptor::Address(self.get(split_send::EXTENDED_SUBREGISTER))
        } else {
            Descriptor::Immediate(
                split_send::EXTENDED_HIGH.get(self.word) << 16 | split_send::SRC1_LENGTH.get(self.word) << 6,
            )
        };
        inst.detail = self.message(self.is_set(split_send::DESCRIPTOR_IN_A0), extended);
        Ok(())
    }

    fn branch(self, inst: &mut Instruction, size: usize) -> Read<()> {
        let (device, layout) = (self.device, self.layout);
        let control = std::mem::take(&mut inst.acc_write)
            && device.has_goto
            && matches!(inst.opcode, Opcode::If | Opcode::Else | Opcode::Goto);
        if inst.opcode == Opcode::Call {
            self.destination(inst)?;
        }
        if matches!(inst.opcode, Opcode::Jmpi | Opcode::Call) && !self.is_immediate(0) && !self.is_immediate(1) {
            inst.src[0] = self.source(1, false)?;
            inst.detail = Detail::RegisterJump;
            return Ok(());
        }
        let bytes = |field: Field, unit: u8| field.get_signed(self.word) * i32::from(unit);
        let jip = match inst.opcode {
            Opcode::Jmpi => bytes(jmpi_field(device), device.jmpi_unit).wrapping_add(size as i32),
            _ => bytes(layout.jip, device.branch_unit),
        };
        let uip = if has_uip(device, inst.opcode) { bytes(layout.uip, device.branch_unit) } else { 0 };
        inst.detail = Detail::Branch(Branch { jip, uip, control });
        Ok(())
    }
}
