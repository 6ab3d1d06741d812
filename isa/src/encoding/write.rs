//! The encoder. Unused fields hold what iga64 puts there, or on Gen7 what Mesa does.

use super::fields::{self as f, Field, Layout, Operand, split_send};
use super::{EncodeError, has_uip, three_source};
use crate::Device;
use crate::device::Generation;
use crate::inst::{
    Branch, Descriptor, Detail, Dst, Format, GRF_COUNT, Instruction, Opcode, Place, Reg, Region, SendInfo, Src, Type,
};

pub(super) type Written<T = ()> = Result<T, EncodeError>;

pub(super) struct Writer {
    pub device: Device,
    pub layout: &'static Layout,
    pub word: u128,
    /// Operand fields that this instruction does not use.
    pub unused: u128,
}

/// `size` is that of the instruction in memory, which a `jmpi` counts past.
pub(super) fn instruction(device: Device, inst: &Instruction, size: usize) -> Written<Writer> {
    require(inst.opcode.exists_on(device.generation), "opcode")?;
    let mut writer = Writer { device, layout: f::layout(device.generation), word: 0, unused: 0 };
    writer.header(inst)?;
    match (inst.opcode.format(), inst.detail) {
        (Format::Bare, Detail::None) => writer.unused = !0 << 32,
        (Format::Basic, Detail::None) if inst.opcode != Opcode::Math => writer.basic(inst)?,
        (Format::Basic, Detail::Math(_)) if inst.opcode == Opcode::Math => writer.basic(inst)?,
        (Format::ThreeSource, Detail::None) => three_source::write(&mut writer, inst)?,
        (Format::Send, Detail::Send(info)) => writer.send(inst, info)?,
        (Format::SplitSend, Detail::Send(info)) => writer.split_send(inst, info)?,
        (Format::Jump | Format::Fork, Detail::Branch(branch)) => writer.branch(inst, branch, size)?,
        (_, Detail::RegisterJump) if matches!(inst.opcode, Opcode::Jmpi | Opcode::Call) => {
            writer.branch_operands(inst)?;
            writer.source(1, inst.src[0], None)?;
        }
        _ => return Err(EncodeError::Field("detail")),
    }
    Ok(writer)
}

pub(super) fn require(holds: bool, name: &'static str) -> Written {
    if holds { Ok(()) } else { Err(EncodeError::Field(name)) }
}

/// A register's file and number, if the register exists.
pub(super) fn register_code(reg: Reg) -> Written<(u32, u8)> {
    let (file, number) = f::register_code(reg);
    let is_grf = file == f::FILE_GRF;
    require(f::register(is_grf, number) == reg && (!is_grf || u32::from(number) < GRF_COUNT), "register")?;
    Ok((file, number))
}

impl Writer {
    pub fn put(&mut self, field: Field, value: impl Into<u64>, name: &'static str) -> Written {
        self.put_parts(&[field], value.into(), name)
    }

    pub fn put_parts(&mut self, parts: &[Field], value: u64, name: &'static str) -> Written {
        let placed = f::scatter(parts, value);
        self.word = self.word & !f::scatter(parts, u64::MAX) | placed;
        require(f::gather(parts, placed) == value, name)
    }

    /// Writes the index of `value` in `codes`.
    pub fn put_code<T: PartialEq>(&mut self, field: Field, codes: &[T], value: T, name: &'static str) -> Written {
        let code = codes.iter().position(|candidate| *candidate == value).ok_or(EncodeError::Field(name))?;
        self.put(field, code as u64, name)
    }

    pub fn set(&mut self, field: Field, on: bool) {
        self.word |= field.place(on.into());
    }

    pub fn leave_unused(&mut self, fields: &[Field]) {
        self.unused |= fields.iter().fold(0, |mask, field| mask | field.mask());
    }

    fn header(&mut self, inst: &Instruction) -> Written {
        let layout = self.layout;
        self.put(f::OPCODE, inst.opcode.code(), "opcode")?;
        self.put_code(f::EXEC_SIZE, f::EXEC_SIZES, inst.exec_size, "execution size")?;
        require(inst.channel_offset.is_multiple_of(4), "channel offset")?;
        self.put_parts(&[layout.nibble, f::QUARTER], u64::from(inst.channel_offset / 4), "channel offset")?;
        self.put(f::THREAD_CONTROL, inst.thread_control as u8, "thread control")?;
        if let Some(predicate) = inst.predicate {
            self.put(f::PREDICATE, predicate.control as u8, "predicate")?;
            self.set(f::PREDICATE_INVERT, predicate.invert);
        }
        let function = match (inst.detail, inst.condition) {
            (Detail::Math(function), None) => function as u8,
            (Detail::Send(info), None) => info.sfid,
            (Detail::Math(_) | Detail::Send(_), Some(_)) => return Err(EncodeError::Field("condition")),
            (_, condition) => condition.map_or(0, |condition| condition as u8),
        };
        self.put(f::FUNCTION, function, "shared function")?;
        let three_source = inst.opcode.format() == Format::ThreeSource;
        self.put(if three_source { layout.three_source_flag } else { layout.flag }, inst.flag.0, "flag")?;
        self.set(f::ALIGN16, inst.align16.is_some());
        self.set(f::ACC_WRITE, inst.acc_write);
        self.set(f::BREAKPOINT, inst.breakpoint);
        self.set(f::SATURATE, inst.saturate);
        self.set(layout.no_mask, inst.no_mask);
        self.set(layout.no_dependency_clear, inst.no_dependency_clear);
        self.set(layout.no_dependency_check, inst.no_dependency_check);
        Ok(())
    }

    fn basic(&mut self, inst: &Instruction) -> Written {
        self.destination(inst.dst, inst.align16.map(|align16| align16.write_mask))?;
        let swizzle = |index: usize| inst.align16.map(|align16| align16.swizzles[index]);
        match *inst.sources() {
            [Src { place: Place::Immediate(value), ty, .. }] if ty.bytes() == 8 => {
                // Haswell's `dim` calls its double a float.
                let ty = if inst.opcode == Opcode::Dim && ty == Type::DF { Type::F } else { ty };
                require(!inst.src[0].has_modifier(), "modifier on an immediate")?;
                self.immediate_type(0, ty)?;
                if self.device.generation < Generation::Gen8 {
                    require(inst.flag.0 == 0, "flag")?;
                    self.leave_unused(&[self.layout.src[1].file, self.layout.src[1].ty]);
                }
                self.put(f::WIDE_IMMEDIATE, value, "immediate")
            }
            [src] => {
                require(inst.opcode != Opcode::Dim || !src.place.is_immediate(), "immediate")?;
                self.leave_unused(&[self.layout.src[1].file, self.layout.src[1].ty]);
                self.leave_unused(&[if src.place.is_immediate() { f::bits(88, 64) } else { f::IMMEDIATE }]);
                self.source(0, src, swizzle(0))
            }
            _ => {
                require(!inst.src[0].place.is_immediate(), "immediate in src0")?;
                self.source(0, inst.src[0], swizzle(0))?;
                self.source(1, inst.src[1], swizzle(1))
            }
        }
    }

    /// In Align16 the low four bits of the offset belong to the write mask or swizzle.
    fn place(&mut self, fields: &Operand, place: Place, ty: Type, align16: bool) -> Written {
        self.put_code(fields.ty, self.layout.register_types, ty, "type")?;
        match place {
            Place::Direct { reg, byte } => {
                require(!align16 || byte.is_multiple_of(16), "subregister")?;
                let (file, number) = register_code(reg)?;
                self.put(fields.file, file, "register")?;
                self.put(fields.number, number, "register")?;
                self.put(fields.byte, byte, "subregister")
            }
            Place::Indirect { address, offset } => {
                require((-512..512).contains(&offset) && (!align16 || offset % 16 == 0), "indirect offset")?;
                self.set(fields.indirect, true);
                self.put(fields.file, f::FILE_GRF, "register")?;
                self.put(fields.address, address, "address subregister")?;
                self.put_parts(&fields.offset, offset as u64 & 0x3ff, "indirect offset")
            }
            Place::Immediate(_) => Err(EncodeError::Field("immediate")),
        }
    }

    fn destination(&mut self, dst: Dst, write_mask: Option<u8>) -> Written {
        self.place(&self.layout.dst, dst.place, dst.ty, write_mask.is_some())?;
        if let Some(mask) = write_mask {
            self.put(f::WRITE_MASK, mask, "write mask")?;
        }
        self.put_code(f::DST_STRIDE, f::HORIZONTAL_STRIDES, dst.stride, "destination stride")
    }

    fn immediate_type(&mut self, index: usize, ty: Type) -> Written {
        self.put(self.layout.src[index].file, f::FILE_IMMEDIATE, "immediate")?;
        self.put_code(self.layout.src[index].ty, self.layout.immediate_types, ty, "immediate type")
    }

    fn source(&mut self, index: usize, src: Src, swizzle: Option<[u8; 4]>) -> Written {
        if let Place::Immediate(value) = src.place {
            require(!src.has_modifier(), "modifier on an immediate")?;
            require(src.ty.bytes() < 8, "64-bit immediate")?;
            self.immediate_type(index, src.ty)?;
            let repeated = src.ty.bytes() == 2 && !src.ty.is_vector_immediate();
            return self.put(f::IMMEDIATE, if repeated { value.saturating_mul(0x1_0001) } else { value }, "immediate");
        }
        self.place(&self.layout.src[index], src.place, src.ty, swizzle.is_some())?;
        let fields = &f::SOURCES[index];
        self.set(fields.abs, src.abs);
        self.set(fields.negate, src.negate);
        if src.region.vertical == Region::ROW_ADDRESSES {
            require(src.place.is_indirect(), "vertical stride")?;
            self.put(fields.vertical, f::ROW_ADDRESSES, "vertical stride")?;
        } else {
            self.put_code(fields.vertical, f::VERTICAL_STRIDES, src.region.vertical, "vertical stride")?;
        }
        if let Some(swizzle) = swizzle {
            require((src.region.width, src.region.horizontal) == (4, 1), "Align16 region")?;
            return self.put_parts(&fields.swizzle, f::swizzle_code(swizzle), "swizzle");
        }
        self.put_code(fields.width, f::WIDTHS, src.region.width, "width")?;
        self.put_code(fields.horizontal, f::HORIZONTAL_STRIDES, src.region.horizontal, "horizontal stride")
    }

    fn send(&mut self, inst: &Instruction, info: SendInfo) -> Written {
        let layout = self.layout;
        self.destination(inst.dst, inst.align16.map(|align16| align16.write_mask))?;
        self.place(&layout.src[0], inst.src[0].place, inst.src[0].ty, true)?;
        match info.descriptor {
            Descriptor::Immediate(descriptor) => {
                self.immediate_type(1, Type::UD)?;
                self.put(f::DESCRIPTOR, descriptor, "descriptor")?;
            }
            Descriptor::Address(dword) => {
                require(dword == 0, "descriptor")?;
                self.source(1, Src::reg(Reg::Address, 0, Type::UD), None)?;
                self.leave_unused(&[f::bits(120, 112), f::bits(99, 96)]);
            }
        }
        self.set(f::END_OF_THREAD, info.end_of_thread);
        let Descriptor::Immediate(extended) = info.extended else { return require(false, "extended descriptor") };
        if self.device.has_split_send {
            require(extended & 0xffff == 0, "extended descriptor")?;
            self.leave_unused(&[f::bit(84)]);
            return self.put_parts(&f::SEND_EXTENDED, u64::from(extended >> 16), "extended descriptor");
        }
        require(extended == 0, "extended descriptor")?;
        self.leave_unused(&[f::bits(67, 64), f::bits(88, 80), layout.src[1].ty]);
        if self.device.generation < Generation::Gen8 {
            self.source(0, inst.src[0].with_region(Region::new(8, 8, 1)), None)?;
        }
        Ok(())
    }

    fn split_send(&mut self, inst: &Instruction, info: SendInfo) -> Written {
        let layout = self.layout;
        let whole = |place| match place {
            Place::Direct { reg, byte: 0 } => register_code(reg),
            _ => Err(EncodeError::Field("split send operand")),
        };
        let ((dst_file, dst), (src0_file, src0), (src1_file, src1)) =
            (whole(inst.dst.place)?, whole(inst.src[0].place)?, whole(inst.src[1].place)?);
        require(src0_file == f::FILE_GRF, "payload")?;
        self.set(split_send::DST_IS_GRF, dst_file == f::FILE_GRF);
        self.set(split_send::SRC1_IS_GRF, src1_file == f::FILE_GRF);
        self.put_code(layout.dst.ty, layout.register_types, inst.dst.ty, "type")?;
        self.put(layout.dst.number, dst, "register")?;
        self.put(layout.src[0].number, src0, "register")?;
        self.put(split_send::SRC1_NUMBER, src1, "register")?;
        self.leave_unused(&[layout.src[0].file]);
        self.set(f::END_OF_THREAD, info.end_of_thread);
        match info.descriptor {
            Descriptor::Immediate(descriptor) => self.put(f::DESCRIPTOR, descriptor, "descriptor")?,
            Descriptor::Address(dword) => {
                require(dword == 0, "descriptor")?;
                self.set(split_send::DESCRIPTOR_IN_A0, true);
            }
        }
        match info.extended {
            Descriptor::Immediate(extended) => {
                require(extended & 0x3f == 0, "extended descriptor")?;
                self.put(split_send::SRC1_LENGTH, (extended & 0xffff) >> 6, "extended descriptor")?;
                self.put(split_send::EXTENDED_HIGH, extended >> 16, "extended descriptor")
            }
            Descriptor::Address(dword) => {
                self.set(split_send::EXTENDED_IN_A0, true);
                self.put(split_send::EXTENDED_SUBREGISTER, dword, "extended descriptor")
            }
        }
    }

    /// The destination and src0 of a branch. Only `call` uses one of them.
    fn branch_operands(&mut self, inst: &Instruction) -> Written {
        let layout = self.layout;
        let null = |region| Src::reg(Reg::Null, 0, Type::D).with_region(region);
        let (dst, src) = match inst.opcode {
            Opcode::Jmpi => (Dst::reg(Reg::Ip, 0, Type::UD), Src::reg(Reg::Ip, 0, Type::UD)),
            Opcode::Call => (inst.dst, Src { ty: Type::UD, ..null(Region::new(2, 2, 1)) }),
            _ if self.device.generation < Generation::Gen8 => (Dst::null(Type::D), null(Region::new(8, 8, 1))),
            _ => (Dst::NULL, Src::NULL),
        };
        if inst.opcode != Opcode::Call {
            self.leave_unused(&[layout.dst.file, layout.dst.ty, f::bits(63, 48)]);
        }
        self.leave_unused(&[layout.src[0].file, layout.src[0].ty, f::bits(88, 64)]);
        self.destination(dst, None)?;
        self.source(0, src, None)
    }

    fn branch(&mut self, inst: &Instruction, branch: Branch, size: usize) -> Written {
        let (device, layout) = (self.device, self.layout);
        self.branch_operands(inst)?;
        let has_control = device.has_goto && matches!(inst.opcode, Opcode::If | Opcode::Else | Opcode::Goto);
        require(!inst.acc_write && (has_control || !branch.control), "branch control")?;
        self.set(f::ACC_WRITE, branch.control);
        if !has_control {
            // Intel's compiler sets it on `while`, where iga64 passes over it.
            self.leave_unused(&[f::ACC_WRITE]);
        }
        if inst.opcode == Opcode::Jmpi {
            self.immediate_type(1, Type::D)?;
            let field = jmpi_field(device);
            self.unused |= f::IMMEDIATE.mask() & !field.mask();
            return self.target(field, i64::from(branch.jip) - size as i64, device.jmpi_unit);
        }
        let has_uip = has_uip(device, inst.opcode);
        if device.generation < Generation::Gen8 {
            let words = matches!(inst.opcode, Opcode::If | Opcode::Else | Opcode::Endif | Opcode::While);
            self.immediate_type(1, if words { Type::W } else { Type::D })?;
            self.leave_unused(&[layout.src[1].ty, layout.uip]);
        } else if has_uip {
            self.immediate_type(0, Type::D)?;
        } else {
            self.immediate_type(1, Type::D)?;
            self.leave_unused(&[layout.uip]);
        }
        if has_uip {
            self.unused &= !layout.uip.mask();
            self.target(layout.uip, branch.uip.into(), device.branch_unit)?;
        }
        self.target(layout.jip, branch.jip.into(), device.branch_unit)
    }

    fn target(&mut self, field: Field, bytes: i64, unit: u8) -> Written {
        require(bytes % 8 == 0, "branch target")?;
        let units = bytes / i64::from(unit);
        let placed = field.place(units as u64);
        self.word = self.word & !field.mask() | placed;
        if i64::from(field.get_signed(placed)) == units { Ok(()) } else { Err(EncodeError::OutOfRange) }
    }
}

/// Ivy Bridge's `jmpi` has 16 bits (PRM vol. 4 part 3). Haswell's has 32 (Beignet `gen75_encoder.cpp`).
pub(super) fn jmpi_field(device: Device) -> Field {
    f::bits(95 + u32::from(device.jmpi_bits), 96)
}
