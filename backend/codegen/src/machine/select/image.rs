//! Image accesses: reads as sampler messages, and writes as typed messages of the data port.

use super::Selector;
use super::memory::{NARROW_LANES, Spread};
use crate::ir::{self, ImageOp};
use crate::machine::inst::{Arg, Exec, File, GROUP_LANES, Inst, Op, Shape};
use cruller_isa::inst::{GRF_BYTES, Opcode};
use cruller_isa::message::{Access, ImageMessage, Message, Parameter, SampleOp};

const CHANNELS: usize = 4;

impl Selector<'_, '_> {
    pub(super) fn image(&mut self, inst: &ir::Inst, operation: ImageOp) {
        let args: Vec<_> = inst.args.iter().map(|&arg| self.register(arg)).collect();
        let has_level_zero = self.target.device.has_level_zero_messages;
        match operation {
            ImageOp::Sample if has_level_zero => self.read_texel(SampleOp::SampleLevelZero, &args, &inst.results),
            ImageOp::Sample => self.read_texel(SampleOp::SampleLod, &args, &inst.results),
            ImageOp::Load if has_level_zero => self.read_texel(SampleOp::LoadLevelZero, &args, &inst.results),
            ImageOp::Load => self.read_texel(SampleOp::Load, &args, &inst.results),
            ImageOp::Store => self.write_texel(&args),
            ImageOp::LoadBlock(bytes) => self.read_block(bytes, &args, &inst.results),
            ImageOp::StoreBlock(bytes) => self.write_block(bytes, &args),
            ImageOp::LoadRegion(region) => self.read_region(region, &args, &inst.results),
            ImageOp::StoreRegion(region) => self.write_region(region, &args),
            ImageOp::Fence => self.image_fence(),
        }
    }

    fn read_texel(&mut self, op: SampleOp, args: &[Arg], results: &[ir::Value]) {
        let (device, binding, coordinates) = (self.target.device, args[0], &args[1..]);
        let coordinate = |parameter: &Parameter| {
            let axis = [Parameter::U, Parameter::V, Parameter::R].iter().position(|axis| axis == parameter)?;
            coordinates.get(axis).copied()
        };
        let order = op.parameters(device);
        let needed = order.iter().rposition(|it| coordinate(it).is_some()).expect("a read has a coordinate") + 1;
        let parameters: Vec<_> = order[..needed].iter().map(|it| coordinate(it).unwrap_or(Arg::immediate(0))).collect();

        let spread = self.spread_over(GROUP_LANES);
        let fewest_channels = match device.has_short_sampler_response {
            true => 1 + usize::from(spread.lanes == NARROW_LANES && device.errata.no_one_register_sample),
            false => CHANNELS,
        };
        let mut dsts: Vec<_> = results.iter().map(|&result| Arg::lanes(result)).collect();
        dsts.resize_with(results.len().max(fewest_channels), || self.temporary(File::Lanes));

        let [surface, sampler, ..] = binding.bits().unwrap_or(0).to_le_bytes();
        let (lanes, channels) = (spread.lanes, dsts.len() as u8);
        let (half, header) = (false, false);
        let message =
            ImageMessage::Sample { op, surface, sampler, lanes, parameters: needed as u8, channels, half, header };
        let mut srcs = Vec::new();
        self.payload(&parameters.chunks(1).collect::<Vec<_>>(), spread, &mut srcs);
        // Neighbouring texels share a coordinate, which needs no copy if it is a payload of its own.
        let split = if device.has_split_send { 1 } else { srcs.len() };
        self.send_to_image(message, binding, spread, &dsts, srcs, split);
    }

    fn write_texel(&mut self, args: &[Arg]) {
        let (binding, body) = (args[0], &args[1..]);
        let (spread, header) = (self.spread_over(NARROW_LANES), self.target.device.typed_messages_need_header);
        let mut srcs = Vec::new();
        if header {
            srcs.push(self.payload_with_header(body, spread));
        } else {
            self.payload(&body.chunks(1).collect::<Vec<_>>(), spread, &mut srcs);
        }
        let split = srcs.len();
        // Emission sets `high_slots` for every other group of lanes.
        let message = ImageMessage::Typed {
            access: Access::Write,
            surface: binding.bits().unwrap_or(0) as u8,
            coordinates: (body.len() - CHANNELS) as u8,
            channels: (1 << CHANNELS) - 1,
            high_slots: false,
            header,
        };
        self.send_to_image(message, binding, spread, &[], srcs, split);
    }

    /// The header's last dword enables every lane, which leaves the choice to the execution mask.
    fn payload_with_header(&mut self, body: &[Arg], spread: Spread) -> Arg {
        let staging = self.staging(spread, 1 + body.len());
        for message in 0..spread.messages {
            let header = staging.plus(staging.shape.offset(message * spread.lanes));
            let whole = Arg { shape: Shape::packed(4), ..header };
            self.insts.push(Inst::alu(Opcode::Mov, Exec::Thread(8), whole, &[Arg::immediate(0)]));
            self.alu(
                Opcode::Mov,
                Arg { shape: Shape::SCALAR, ..header.plus(GRF_BYTES - 4) },
                &[Arg::immediate(0xffff)],
            );
        }
        for (index, &part) in (1..).zip(body) {
            self.insts.push(Inst::alu(Opcode::Mov, spread.exec, staging.plus(index * GRF_BYTES), &[part]));
        }
        staging
    }

    pub(super) fn send_to_image(
        &mut self,
        message: ImageMessage,
        binding: Arg,
        spread: Spread,
        dsts: &[Arg],
        mut srcs: Vec<Arg>,
        split: usize,
    ) {
        let dynamic_slot = binding.bits().is_none();
        let op = Op::Send { message: Message::Image(message), split: split as u8, dynamic_slot };
        srcs.extend(dynamic_slot.then_some(binding));
        self.send(dsts.is_empty(), Inst::new(op, spread.exec, dsts, &srcs));
    }

    /// Only a read-write image can show a kernel its own writes. Without the flush, such an image is plain memory.
    fn image_fence(&mut self) {
        if !self.target.interface.fences_images {
            return;
        }
        match self.target.device.has_sampler_cache_flush {
            true => self.synchronise(Op::ImageFence),
            false => self.fence(false, true),
        }
    }
}
