//! The block accesses of sub-groups whose shapes come as constant arguments. Their data is 16 dwords, used in part.

use super::function::{Importer, Parts};
use crate::llvm::Value;
use cruller_codegen::ir::{Access, Address, ImageOp, ImageRegion, Op, Operand, Space, Type};
use cruller_isa::message::Access as Direction;

const ROWS: usize = 16;

impl<'c> Importer<'_, '_, 'c> {
    /// The arguments are a pointer, the bytes of an element, the number of rows, and the data of a store.
    pub fn buffer_block(&mut self, direction: Direction, args: &[Value<'c>]) -> Result<Parts, String> {
        let [bytes, count] = constants(&args[1..]).ok_or("a block's shape is not constant")?;
        let (address, element_bytes) = (Address::Pointer(Space::Global), bytes as u8);
        let access = Access { address, element_bytes, align: element_bytes, volatile: false, block: true };
        let op = if direction == Direction::Read { Op::Load(access) } else { Op::Store(access) };
        self.transfer_rows(op, &args[..1], count, args.get(3))
    }

    /// The arguments are a slot, two coordinates, the same two numbers, a width in elements, a height, and the data.
    pub fn image_region(&mut self, direction: Direction, args: &[Value<'c>]) -> Result<Parts, String> {
        let [bytes, count, width, height] =
            constants(&args[3..]).ok_or("the width and the height of a media block must be constants")?;
        let region = ImageRegion::new(bytes, width, height).ok_or_else(|| {
            format!(
                "a media block of {} bytes by {height} rows is not allowed: its width is a multiple of 4 bytes up to \
                 32, and its height at most 64 for a width of 4, 32 for 8, 16 for 12 and 16, and otherwise 8",
                width * bytes
            )
        })?;
        let op = if direction == Direction::Read { ImageOp::LoadRegion(region) } else { ImageOp::StoreRegion(region) };
        self.transfer_rows(Op::Image(op), &args[..3], count, args.get(7))
    }

    fn transfer_rows(
        &mut self,
        op: Op,
        place: &[Value<'c>],
        count: i64,
        data: Option<&Value<'c>>,
    ) -> Result<Parts, String> {
        let mut operands = place.iter().map(|&arg| self.scalar(arg)).collect::<Result<Parts, _>>()?;
        if let Some(&data) = data {
            operands.extend(self.parts(data)?.into_iter().take(count as usize));
            return Ok(self.emit_many(op, &operands, &[]));
        }
        let mut rows = self.emit_many(op, &operands, &[Type::I32; ROWS][..count as usize]);
        rows.resize(ROWS, Operand::Undef(Type::I32));
        Ok(rows)
    }
}

fn constants<const N: usize>(args: &[Value]) -> Option<[i64; N]> {
    args[..N].iter().map(|arg| arg.signed()).collect::<Option<Vec<_>>>()?.try_into().ok()
}
