//! Instructions as text, in the syntax of Intel's assembler iga64. Floats are in hexadecimal, so nothing is rounded.
//!
//! iga64 has no syntax for Align16, so a write mask or swizzle follows its operand as `.xz` or `.yyww`.

use std::collections::BTreeSet;
use std::fmt::{self, Write};

use crate::device::{Device, ThreeSourceForm};
use crate::encoding::three_source::align1_strides;
use crate::encoding::{COMPACT_BYTES, CodeError, decode_all, has_uip};
use crate::inst::{
    Descriptor, Detail, Format, Instruction, MathFunction, Opcode, Place, Reg, Region, SendInfo, ThreadControl, Type,
};
use crate::message::Message;

/// Prints an instruction; see [`Instruction::display`].
pub struct InstructionText<'a> {
    device: Device,
    inst: &'a Instruction,
    /// With it, branch targets are labels. Without it they are distances.
    offset: Option<u32>,
    compacted: bool,
}

impl Instruction {
    pub fn display(&self, device: Device) -> InstructionText<'_> {
        InstructionText { device, inst: self, offset: None, compacted: false }
    }
}

pub(crate) struct Line {
    pub instruction: Instruction,
    pub offset: u32,
    pub end: u32,
}

/// The text of raw machine code. A label is `L` and its byte offset.
pub fn disassemble(device: Device, code: &[u8]) -> Result<String, CodeError> {
    let decoded = decode_all(device, code)?;
    let ends = decoded.iter().skip(1).map(|&(offset, _)| offset).chain([code.len() as u32]);
    let lines: Vec<_> =
        decoded.iter().zip(ends).map(|(&(offset, instruction), end)| Line { instruction, offset, end }).collect();
    Ok(listing(device, &lines))
}

pub(crate) fn listing(device: Device, lines: &[Line]) -> String {
    let labels: BTreeSet<u32> = lines
        .iter()
        .filter_map(|line| line.instruction.as_branch().map(|branch| (line, branch)))
        .flat_map(|(line, branch)| {
            let uip = has_uip(device, line.instruction.opcode).then_some(branch.uip);
            [Some(branch.jip), uip].into_iter().flatten().map(|distance| line.offset.wrapping_add_signed(distance))
        })
        .collect();
    let label = |offset| if labels.contains(&offset) { format!("L{offset}:\n") } else { String::new() };
    let mut text = String::new();
    for line in lines {
        let compacted = line.end - line.offset == COMPACT_BYTES as u32;
        let instruction = InstructionText { device, inst: &line.instruction, offset: Some(line.offset), compacted };
        text += &format!("{}{instruction:#}\n", label(line.offset));
    }
    text + &label(lines.last().map_or(0, |line| line.end))
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&format!("{self:?}").to_ascii_lowercase())
    }
}

impl fmt::Display for Reg {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Grf(number) => write!(f, "r{number}"),
            Self::Null => f.write_str("null"),
            Self::Address => f.write_str("a0"),
            Self::Acc(index @ ..2) => write!(f, "acc{index}"),
            Self::Acc(index) => write!(f, "mme{}", index - 2),
            Self::Flag(index) => write!(f, "f{index}"),
            Self::ChannelEnable => f.write_str("ce"),
            Self::State => f.write_str("sr0"),
            Self::Control => f.write_str("cr0"),
            Self::Notification => f.write_str("n0"),
            Self::Ip => f.write_str("ip"),
            Self::Timestamp => f.write_str("tm0"),
            Self::OtherArf(number) => write!(f, "arf{number:#x}"),
        }
    }
}

fn place_text(place: Place, ty: Type) -> String {
    match place {
        Place::Direct { reg: reg @ (Reg::Null | Reg::Ip | Reg::ChannelEnable), byte: 0 } => reg.to_string(),
        Place::Direct { reg, byte } => {
            // These registers count subregisters in their own unit, whatever the type.
            let unit = match reg {
                Reg::Control | Reg::Notification | Reg::Timestamp => 4,
                _ => ty.bytes(),
            };
            format!("{reg}.{}", u32::from(byte) / unit)
        }
        Place::Indirect { address, offset: 0 } => format!("r[a0.{address}]"),
        Place::Indirect { address, offset } => format!("r[a0.{address},{offset}]"),
        Place::Immediate(bits) => match ty {
            Type::W => (bits as i16).to_string(),
            Type::D => (bits as i32).to_string(),
            Type::Q => (bits as i64).to_string(),
            _ => format!("0x{bits:X}"),
        },
    }
}

/// A send's operand is a whole register.
fn register_text(place: Place, ty: Type) -> String {
    match place {
        Place::Direct { reg, byte: 0 } => reg.to_string(),
        _ => place_text(place, ty),
    }
}

const CHANNEL_NAMES: [char; 4] = ['x', 'y', 'z', 'w'];

impl InstructionText<'_> {
    fn flag(&self) -> String {
        format!("f{}.{}", self.inst.flag.register(), self.inst.flag.subregister())
    }

    fn predication(&self) -> String {
        let predicate = self.inst.predicate.map(|predicate| {
            let control = match (self.inst.align16, usize::from(predicate.control as u8)) {
                (Some(_), code @ 2..=5) => format!(".{}", CHANNEL_NAMES[code - 2]),
                _ => predicate.control.name().to_owned(),
            };
            format!("{}{}{control}", if predicate.invert { "~" } else { "" }, self.flag())
        });
        match (self.inst.no_mask, predicate) {
            (false, None) => String::new(),
            (true, None) => "(W)".to_owned(),
            (false, Some(predicate)) => format!("({predicate})"),
            (true, Some(predicate)) => format!("(W&{predicate})"),
        }
    }

    fn mnemonic(&self) -> String {
        let inst = self.inst;
        let name = match inst.detail {
            Detail::Math(function) => format!("math.{}", function.name()),
            Detail::Branch(branch) if branch.control => format!("{}.b", inst.opcode.name()),
            _ => inst.opcode.name().to_owned(),
        };
        if inst.opcode.format() == Format::Bare || matches!(inst.opcode, Opcode::Jmpi | Opcode::Wait) {
            return name;
        }
        format!("{name} ({}|M{})", inst.exec_size, inst.channel_offset)
    }

    /// The IEEE macros name an extra accumulator where other instructions have a region.
    fn macro_operand(&self, operand: usize, place: Place, ty: Type) -> Option<String> {
        let inst = self.inst;
        let is_macro = inst.opcode == Opcode::Madm
            || matches!(inst.math_function(), Some(MathFunction::InvM | MathFunction::RsqrtM));
        let accumulator = inst.align16.filter(|_| is_macro)?.macro_accumulators()[operand];
        let accumulator = accumulator.map_or("nomme".to_owned(), |index| format!("mme{index}"));
        Some(format!("{}.{accumulator}:{ty}", register_text(place, ty)))
    }

    fn destination(&self) -> String {
        let dst = self.inst.dst;
        let operand = self.macro_operand(0, dst.place, dst.ty).unwrap_or_else(|| {
            // The Align16 form has no stride, which a single channel does not miss.
            let strideless = self.inst.opcode.format() == Format::ThreeSource
                && self.device.three_source_form == ThreeSourceForm::Align16;
            let stride = if strideless && self.inst.exec_size == 1 { 1 } else { dst.stride };
            let mut text = format!("{}<{stride}>", place_text(dst.place, dst.ty));
            if let Some(align16) = self.inst.align16.filter(|align16| align16.write_mask != 0xf) {
                text.push('.');
                text.extend(
                    (0..4)
                        .filter(|channel| align16.write_mask >> channel & 1 != 0)
                        .map(|channel| CHANNEL_NAMES[channel]),
                );
            }
            format!("{text}:{}", dst.ty)
        });
        if self.inst.saturate { format!("(sat){operand}") } else { operand }
    }

    fn region(&self, index: usize) -> String {
        let inst = self.inst;
        let region = inst.src[index].region;
        let Region { vertical, width, horizontal } = region;
        if let Some(align16) = inst.align16.filter(|_| region != Region::SCALAR) {
            let swizzle: String =
                align16.swizzles[index].iter().map(|&select| CHANNEL_NAMES[usize::from(select & 3)]).collect();
            return format!("<{vertical}>.{swizzle}");
        }
        let strides = match (inst.opcode.format(), self.device.three_source_form) {
            (Format::ThreeSource, ThreeSourceForm::Align1) => align1_strides(inst, index),
            (Format::ThreeSource, ThreeSourceForm::Align16) => {
                region.stride(inst.exec_size).map(|stride| (stride.saturating_mul(2), stride))
            }
            _ => None,
        };
        match strides {
            Some((_, horizontal)) if index == 2 => format!("<{horizontal}>"),
            Some((vertical, horizontal)) => format!("<{vertical};{horizontal}>"),
            None if vertical == Region::ROW_ADDRESSES => format!("<{width},{horizontal}>"),
            None => format!("<{vertical};{width},{horizontal}>"),
        }
    }

    fn source(&self, index: usize) -> String {
        let src = self.inst.src[index];
        let negate = match src.negate {
            false => "",
            true if self.inst.opcode.is_logic() && self.device.has_logic_not_modifier => "~",
            true => "-",
        };
        let operand = self.macro_operand(index + 1, src.place, src.ty).unwrap_or_else(|| {
            let region = if src.place.is_immediate() { String::new() } else { self.region(index) };
            format!("{}{region}:{}", place_text(src.place, src.ty), src.ty)
        });
        format!("{negate}{}{operand}", if src.abs { "(abs)" } else { "" })
    }

    fn send_operands(&self, info: SendInfo) -> Vec<String> {
        let typed = |place, ty, always: bool| match ty {
            Type::UD if !always => register_text(place, ty),
            _ => format!("{}:{ty}", register_text(place, ty)),
        };
        let mut operands =
            vec![typed(self.inst.dst.place, self.inst.dst.ty, self.inst.opcode.format() == Format::SplitSend)];
        operands.extend(self.inst.sources().iter().map(|src| typed(src.place, src.ty, false)));
        operands.push(match info.extended {
            Descriptor::Immediate(bits) => {
                format!("0x{:X}", bits | u32::from(info.end_of_thread) << 5 | u32::from(info.sfid))
            }
            Descriptor::Address(dword) => format!("a0.{dword}"),
        });
        operands.push(match info.descriptor {
            Descriptor::Immediate(bits) => format!("0x{bits:08X}"),
            Descriptor::Address(dword) => format!("a0.{dword}"),
        });
        operands
    }

    fn operands(&self) -> Vec<String> {
        let inst = self.inst;
        let bare = |place, ty| match ty {
            Type::D => place_text(place, ty),
            _ => format!("{}:{ty}", place_text(place, ty)),
        };
        let link = (inst.opcode == Opcode::Call).then(|| bare(inst.dst.place, inst.dst.ty));
        let target = |distance: i32| match self.offset {
            Some(offset) => format!("L{}", offset.wrapping_add_signed(distance)),
            None => distance.to_string(),
        };
        match (inst.detail, inst.opcode) {
            (Detail::Send(info), _) => self.send_operands(info),
            (Detail::Branch(branch), opcode) => link
                .into_iter()
                .chain([target(branch.jip)])
                .chain(has_uip(self.device, opcode).then(|| target(branch.uip)))
                .collect(),
            (Detail::RegisterJump, _) | (_, Opcode::Ret) => {
                link.into_iter().chain([bare(inst.src[0].place, inst.src[0].ty)]).collect()
            }
            (_, Opcode::Wait) => vec![self.source(0)],
            (_, Opcode::Nop | Opcode::Illegal) => Vec::new(),
            _ => [self.destination()]
                .into_iter()
                .chain((0..inst.sources().len()).map(|index| self.source(index)))
                .collect(),
        }
    }

    fn options(&self) -> Vec<&'static str> {
        let inst = self.inst;
        let send = inst.as_send();
        let thread = |control: ThreadControl| (inst.thread_control == control, control.name());
        let options = [
            (inst.acc_write, if send.is_some() && self.device.has_split_send { "NoSrcDepSet" } else { "AccWrEn" }),
            thread(ThreadControl::Atomic),
            (inst.breakpoint, "Breakpoint"),
            (self.compacted, "Compacted"),
            (send.is_some_and(|info| info.end_of_thread), "EOT"),
            (inst.no_dependency_check, "NoDDChk"),
            (inst.no_dependency_clear, "NoDDClr"),
            thread(ThreadControl::NoPreempt),
            thread(ThreadControl::Switch),
        ];
        options.into_iter().filter_map(|(on, name)| on.then_some(name)).collect()
    }

    /// What a reader cannot see in hexadecimal.
    fn comment(&self) -> Option<String> {
        if let Some(SendInfo {
            sfid,
            descriptor: Descriptor::Immediate(bits),
            extended: Descriptor::Immediate(extended),
            ..
        }) = self.inst.as_send()
        {
            return Message::decode(self.device, sfid, bits, extended).ok().map(|message| format!("{message:?}"));
        }
        self.inst.sources().iter().find_map(|src| match (src.place, src.ty) {
            (Place::Immediate(bits), Type::F) => Some(format!("{:?}", f32::from_bits(bits as u32))),
            (Place::Immediate(bits), Type::DF) => Some(format!("{:?}", f64::from_bits(bits))),
            _ => None,
        })
    }
}

/// `{:#}` lines the columns up and adds a comment.
impl fmt::Display for InstructionText<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let condition = match (self.inst.condition, self.inst.math_function()) {
            (Some(condition), _) => format!(" ({}){}", condition.name(), self.flag()),
            (None, Some(MathFunction::InvM | MathFunction::RsqrtM)) => format!(" (eo){}", self.flag()),
            _ => String::new(),
        };
        let [first, second, column] = if f.alternate() { [9, 24, 20] } else { [0; 3] };
        let mut line = format!("{:first$} {:second$}", self.predication(), self.mnemonic() + &condition);
        for operand in self.operands() {
            write!(line, " {operand:column$}")?;
        }
        let options = self.options();
        if !options.is_empty() {
            write!(line, " {{{}}}", options.join(","))?;
        }
        if !f.alternate() {
            return f.write_str(line.trim());
        }
        f.write_str(line.trim_end())?;
        self.comment().map_or(Ok(()), |comment| write!(f, " // {comment}"))
    }
}
