//! A region of an image, dealt out to the lanes in row-major order, as media block messages.

use super::Selector;
use super::image_block::Rectangle;
use crate::ir::{ImageRegion, Value};
use crate::machine::inst::{Arg, Exec, File, Inst, Shape};
use cruller_isa::inst::{GRF_BYTES, Opcode};
use cruller_isa::message::Access;

impl Selector<'_, '_> {
    fn bytes_of_rows(&self, region: ImageRegion, rows: usize) -> u32 {
        rows as u32 * u32::from(self.target.simd) * u32::from(region.element_bytes)
    }

    /// `args` are the binding and the coordinates. Elements beyond the region are junk.
    pub(super) fn read_region(&mut self, region: ImageRegion, args: &[Arg], results: &[Value]) {
        let (width, wanted) = (u32::from(region.width), self.bytes_of_rows(region, results.len()));
        let rectangle = Rectangle { left: 0, top: 0, width, rows: wanted.div_ceil(width).min(region.height.into()) };
        let registers = File::Registers(rectangle.registers().max(wanted.div_ceil(GRF_BYTES)));
        let (header, mut elements) = (self.temporary(File::Registers(1)), self.temporary(registers));
        self.send_rectangle(Access::Read, rectangle, args, header, &[elements]);
        if rectangle.pitch() != width {
            let padded = std::mem::replace(&mut elements, self.temporary(registers));
            for row in 0..rectangle.rows {
                self.copy_dwords(elements.plus(row * width), padded.plus(row * rectangle.pitch()), width);
            }
        }
        self.take_rows(elements, region.element_bytes, results);
    }

    /// The data follows the binding and the coordinates. Where it runs out, the rest of the region is left alone.
    pub(super) fn write_region(&mut self, region: ImageRegion, args: &[Arg]) {
        let (width, data) = (u32::from(region.width), &args[3..]);
        let written = self.bytes_of_rows(region, data.len()).min(width * u32::from(region.height));
        let data = &data[..written.div_ceil(self.bytes_of_rows(region, 1)) as usize];
        let message = self.temporary(File::Registers(1 + self.bytes_of_rows(region, data.len()).div_ceil(GRF_BYTES)));
        let elements = message.plus(GRF_BYTES);
        self.lay_rows(elements, region.element_bytes, data);

        let whole_rows = Rectangle { left: 0, top: 0, width, rows: written / width };
        let last_row = Rectangle { left: 0, top: whole_rows.rows, width: written % width, rows: 1 };
        for rectangle in [whole_rows, last_row].into_iter().filter(|it| it.width > 0 && it.rows > 0) {
            if rectangle.top == 0 && rectangle.pitch() == rectangle.width {
                self.send_rectangle(Access::Write, rectangle, args, message, &[]);
                continue;
            }
            let padded = self.temporary(File::Registers(1 + rectangle.registers()));
            for row in 0..rectangle.rows {
                let to = padded.plus(GRF_BYTES + row * rectangle.pitch());
                self.copy_dwords(to, elements.plus((rectangle.top + row) * width), rectangle.width);
            }
            self.send_rectangle(Access::Write, rectangle, args, padded, &[]);
        }
    }

    /// Between thread registers, in pieces that stay within one at both ends.
    fn copy_dwords(&mut self, to: Arg, from: Arg, bytes: u32) {
        let mut done = 0;
        while done < bytes {
            let ends = [to, from].map(|end| end.plus(done));
            let room =
                ends.iter().fold(bytes - done, |room, end| room.min(GRF_BYTES - u32::from(end.offset) % GRF_BYTES));
            let dwords: u8 = 1 << (room / 4).ilog2();
            let [to, from] = ends.map(|end| if dwords > 1 { Arg { shape: Shape::packed(4), ..end } } else { end });
            self.insts.push(Inst::alu(Opcode::Mov, Exec::Thread(dwords), to, &[from]));
            done += 4 * u32::from(dwords);
        }
    }
}
