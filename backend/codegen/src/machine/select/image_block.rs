//! Rows of an image's bytes, spread over the lanes, as media block messages.

use super::Selector;
use super::memory::{NARROW_LANES, Spread};
use crate::ir;
use crate::machine::inst::{Arg, Exec, File, Inst, Place, Shape};
use cruller_isa::inst::{GRF_BYTES, Opcode, Type};
use cruller_isa::message::{Access, ImageMessage};

/// Every generation takes rows this wide, and eight of them (Ivy Bridge PRM vol. 4 part 1, media block read and write).
const WIDEST_ROW: u32 = 32;

/// What one message moves, and where that lies from the coordinates. Columns count bytes.
#[derive(Clone, Copy)]
pub struct Rectangle {
    pub left: u32,
    pub top: u32,
    pub width: u32,
    pub rows: u32,
}

impl Rectangle {
    /// How far apart the message has the rows (IGC `MEDIA_LD.md`).
    pub fn pitch(self) -> u32 {
        self.width.next_power_of_two()
    }

    pub fn registers(self) -> u32 {
        (self.pitch() * self.rows).div_ceil(GRF_BYTES)
    }
}

/// A rectangle cut into strips that lie side by side, one for each message.
#[derive(Clone, Copy)]
struct Strips {
    element_bytes: u8,
    rows: u32,
    width: u32,
    count: u32,
}

impl Strips {
    fn new(simd: u8, element_bytes: u8, rows: usize) -> Self {
        let whole = u32::from(simd) * u32::from(element_bytes);
        Self { element_bytes, rows: rows as u32, width: whole.min(WIDEST_ROW), count: whole.div_ceil(WIDEST_ROW) }
    }

    fn strip(self, index: u32) -> Rectangle {
        Rectangle { left: index * self.width, top: 0, width: self.width, rows: self.rows }
    }

    fn registers(self) -> u32 {
        self.strip(0).registers()
    }

    /// The lanes' elements of a row, where the strips are `pitch` registers apart.
    fn row(self, first_strip: Arg, pitch: u32, row: u32) -> Arg {
        let (stride, group_bytes) = (self.element_bytes, (pitch * GRF_BYTES) as u16);
        let ty = Type::integer(stride.into(), false).expect("an element is at most a dword");
        Arg {
            shape: Shape { stride, group: self.width as u8 / stride, group_bytes },
            ..first_strip.plus(row * self.width).typed(ty)
        }
    }
}

impl Selector<'_, '_> {
    /// `args` are the binding and the coordinates.
    pub(super) fn read_block(&mut self, element_bytes: u8, args: &[Arg], results: &[ir::Value]) {
        let strips = Strips::new(self.target.simd, element_bytes, results.len());
        let response = self.temporary(File::Registers(strips.count * strips.registers()));
        for strip in 0..strips.count {
            let header = self.temporary(File::Registers(1));
            let part = response.plus(strip * strips.registers() * GRF_BYTES);
            self.send_rectangle(Access::Read, strips.strip(strip), args, header, &[part]);
        }
        for (row, &result) in (0..).zip(results) {
            let elements = strips.row(response, strips.registers(), row);
            self.insts.push(Inst::alu(Opcode::Mov, Exec::Lanes(NARROW_LANES), Arg::lanes(result), &[elements]));
        }
    }

    /// The rows follow the binding and the coordinates.
    pub(super) fn write_block(&mut self, element_bytes: u8, args: &[Arg]) {
        let strips = Strips::new(self.target.simd, element_bytes, args.len() - 3);
        let pitch = 1 + strips.registers();
        let messages = self.temporary(File::Registers(strips.count * pitch));
        for (row, &data) in (0..).zip(&args[3..]) {
            let elements = strips.row(messages.plus(GRF_BYTES), pitch, row);
            let data = self.in_register(data).typed(elements.ty);
            self.insts.push(Inst::alu(Opcode::Mov, Exec::Lanes(NARROW_LANES), elements, &[data]));
        }
        for strip in 0..strips.count {
            self.send_rectangle(
                Access::Write,
                strips.strip(strip),
                args,
                messages.plus(strip * pitch * GRF_BYTES),
                &[],
            );
        }
    }

    pub(super) fn send_rectangle(
        &mut self,
        access: Access,
        moved: Rectangle,
        args: &[Arg],
        header: Arg,
        response: &[Arg],
    ) {
        let (binding, x, y) = (args[0], self.in_register(args[1]).typed(Type::D), args[2]);
        assert!(x.is_scalar() && y.is_scalar(), "a block's coordinates come from one lane");
        let [whole, first_register] =
            [header, Arg::new(Place::Fixed(0), Shape::SCALAR)].map(|it| Arg { shape: Shape::packed(4), ..it });
        self.insts.push(Inst::alu(Opcode::Mov, Exec::Thread(8), whole, &[first_register]));
        self.alu(Opcode::Add, header.typed(Type::D), &[x, Arg::immediate(moved.left).typed(Type::D)]);
        if moved.top == 0 {
            self.alu(Opcode::Mov, header.plus(4), &[y]);
        } else {
            let y = self.in_register(y).typed(Type::D);
            self.alu(Opcode::Add, header.plus(4).typed(Type::D), &[y, Arg::immediate(moved.top).typed(Type::D)]);
        }
        self.alu(Opcode::Mov, header.plus(8), &[Arg::immediate((moved.rows - 1) << 16 | (moved.width - 1))]);

        let (surface, registers) = (binding.bits().unwrap_or(0) as u8, moved.registers() as u8);
        let spread = Spread { exec: Exec::Thread(NARROW_LANES), lanes: NARROW_LANES, messages: 1 };
        self.send_to_image(
            ImageMessage::MediaBlock { access, surface, registers },
            binding,
            spread,
            response,
            vec![header],
            1,
        );
    }
}
