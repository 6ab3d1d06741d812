//! Needs `choose-addressing`. Turns the block accesses that oword messages do not serve, or serve more slowly,
//! into one access for each row.

use crate::Compilation;
use crate::analysis::{Loops, Variance};
use crate::ir::*;

/// A block message needs a header and a copy of its data, so it gains only in place of several others.
const WIDEST_ROW: usize = MOST_BLOCK_BYTES / 2;
const FEWEST_ROWS: usize = 2;
/// Where the address must first be fetched from a lane.
const FEWEST_ROWS_IF_PER_LANE: usize = 8;

pub fn run(unit: &mut Unit, cx: &Compilation) {
    let Some(lanes) = unit.signature.sub_group_size else { return };
    let has_blocks = |function: &&mut Function| function.insts().filter_map(|inst| inst.op.access()).any(|it| it.block);
    for function in unit.functions.iter_mut().filter(has_blocks) {
        function.sort_blocks();
        let variances = Variance::of_values(function, &Loops::new(function, &Cfg::new(function)));
        function.rewrite(|builder, inst| {
            let Some(access) = inst.op.access().filter(|access| access.block) else { return builder.keep(inst) };
            let row_bytes = usize::from(lanes) * usize::from(access.element_bytes);
            let is_per_lane = inst.args[0].value().is_some_and(|offset| variances[offset.index()].per_lane);
            let fewest_rows = if is_per_lane { FEWEST_ROWS_IF_PER_LANE } else { FEWEST_ROWS };
            let gains = row_bytes <= WIDEST_ROW && inst.element_count() >= fewest_rows;
            if cx.device.uses_oword_blocks && matches!(access.address, Address::Surface(_)) && gains {
                return builder.keep(inst);
            }
            let (address, data) = inst.args.split_at(access.address.operand_count());
            let lane = builder.op(Op::Lane, &[]);
            let distance = builder.op_const(Op::Mul, lane, access.element_bytes.into());
            let first = advanced(builder, access.address, address, distance);
            let op = inst.op.with_access(|access| Access { block: false, ..access });
            for row in 0..inst.element_count() {
                let mut args = builder.displace(access.address, &first, (row * row_bytes) as i32);
                args.extend(data.get(row));
                builder.keep(Inst::new(op, &args, inst.results.get(row..=row).unwrap_or_default()));
            }
        });
    }
}

fn advanced(builder: &mut Builder, address: Address, operands: &[Operand], bytes: Operand) -> Vec<Operand> {
    match address {
        Address::Flat => {
            let [low, carry] = builder.with_carry(Op::AddCarry, operands[0], bytes);
            vec![low, builder.op(Op::Add, &[operands[1], carry])]
        }
        Address::Slot => vec![operands[0], builder.op(Op::Add, &[operands[1], bytes])],
        _ => vec![builder.op(Op::Add, &[operands[0], bytes])],
    }
}
