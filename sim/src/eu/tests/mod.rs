//! Small kernels, built by hand, with results from the manual.

mod arithmetic;
mod branches;
mod equivalence;
mod groups;
mod messages;
mod strict;
mod timing;

use cruller_isa::inst::{Dst, Instruction, Opcode, Reg, Src, Type};
use cruller_isa::message::{Access, Message, Space};
use cruller_isa::{Device, assemble};

use super::*;

const CODE: u64 = 0x8001_0001_0000;
const BUFFER: u64 = 0x20_0000;
const GENERAL_STATE: u64 = 0x4000_0000;
/// The binding table: the buffer as a RAW surface, as one that is not RAW, and its first 16 bytes alone.
const RAW: Space = Space::Surface(0);
const FORMATTED: Space = Space::Surface(1);
const SHORT: Space = Space::Surface(2);
/// Payload registers that count the lanes of the group, and four times that, as up to 32 dwords.
const LANE: u32 = 1;
const LANE_OFFSET: u32 = 5;
/// Where the test's own payload starts.
const INPUT: u32 = 9;

struct Rig {
    units: ExecutionUnits,
    device: Device,
    simd: u8,
    threads: u32,
    groups: u32,
    /// The first group, and the rows and layers of groups.
    first_group: [u32; 3],
    rows_and_layers: [u32; 2],
    right_mask: u32,
    input: Vec<u32>,
    slm_bytes: u32,
    barrier_enable: bool,
    scratch: Option<Scratch>,
    buffer: Vec<u32>,
    writable: bool,
    is_strict: bool,
    all_rules: bool,
    /// How many threads the scratch space has room for.
    scratch_slots: u32,
    control: Control<'static>,
}

/// Images are tested from their states on, in `sim/tests/model/`.
struct NoImages;

impl ImageState for NoImages {
    fn image(&self, _: u8, _: ImageUse) -> Result<Option<Image>, String> {
        Err("it is empty".into())
    }

    fn sampler(&self, _: u32) -> Result<Sampler, String> {
        Err("it is empty".into())
    }

    fn allow_cache_flush(&self) -> Result<(), String> {
        Ok(())
    }
}

fn device(name: &str) -> Device {
    name.parse().unwrap()
}

fn budget(cycles: u64) -> Budget {
    Budget { thread: cycles, walker: cycles, earliest: std::time::Instant::now() }
}

fn dst(register: u32, ty: Type) -> Dst {
    Dst::grf(32 * register, ty)
}

fn src(register: u32, ty: Type, exec_size: u8) -> Src {
    Src::vector(32 * register, ty, exec_size)
}

fn op(opcode: Opcode, exec_size: u8, dst: Dst, sources: &[Src]) -> Instruction {
    Instruction::new(opcode, exec_size, dst, sources)
}

fn untyped(access: Access, space: Space) -> Message {
    Message::Untyped { access, space, lanes: 8, channels: 1, header: false }
}

impl Rig {
    fn new(name: &str) -> Self {
        Self {
            units: ExecutionUnits::new(),
            device: device(name),
            simd: 8,
            threads: 1,
            groups: 1,
            first_group: [0; 3],
            rows_and_layers: [1, 1],
            right_mask: u32::MAX,
            input: Vec::new(),
            slm_bytes: 0,
            barrier_enable: false,
            scratch: None,
            buffer: vec![0; 256],
            writable: true,
            is_strict: false,
            all_rules: true,
            scratch_slots: device(name).thread_ids(),
            control: Control { budget: Some(budget(1 << 23)), ..Control::default() },
        }
    }

    fn send(&self, message: Message, response: u32, payload: u32) -> Instruction {
        let response = (message.lengths().response != 0).then_some(response as u8);
        Instruction::send(
            message.lanes().unwrap_or(8),
            response,
            payload as u8,
            None,
            message.encode(self.device).unwrap(),
        )
    }

    /// Writes each lane's dword, from `register` on, to the buffer at the lane's index.
    fn output(&self, register: u32) -> Vec<Instruction> {
        let quarter = |quarter: u32| {
            [
                Instruction::mov(8, dst(100, Type::UD), src(LANE_OFFSET + quarter, Type::UD, 8)),
                Instruction::mov(8, dst(101, Type::UD), src(register + quarter, Type::UD, 8)),
                self.send(untyped(Access::Write, RAW), 0, 100),
            ]
            .map(|instruction| instruction.at_channel(8 * quarter as u8))
        };
        (0..u32::from(self.simd) / 8).flat_map(quarter).collect()
    }

    fn end(&self) -> Vec<Instruction> {
        let copy = Instruction::mov(8, dst(127, Type::UD), src(0, Type::UD, 8));
        vec![copy.no_mask(), self.send(Message::EndOfThread, 0, 127).no_mask()]
    }

    fn barrier(&self) -> Vec<Instruction> {
        let id =
            op(Opcode::And, 8, dst(99, Type::UD), &[Src::scalar(8, Type::UD), Src::ud(self.device.barrier_id_mask)]);
        vec![id.no_mask(), self.send(Message::Barrier, 0, 99).no_mask(), Instruction::wait()]
    }

    /// Runs `body`, then outputs `register` and ends. Returns the dword of each lane of a group.
    fn compute(&mut self, body: &[Instruction], register: u32) -> Vec<u32> {
        self.run(&[body, &self.output(register), &self.end()].concat()).unwrap();
        self.buffer[..usize::from(self.simd) * self.threads as usize].to_vec()
    }

    fn fault(&mut self, body: &[Instruction]) -> Fault {
        match self.run(&[body, &self.end()].concat()) {
            Err(Stop::Fault(fault)) => *fault,
            other => panic!("expected a fault, got {other:?}"),
        }
    }

    fn run(&mut self, code: &[Instruction]) -> Result<Stats, Stop> {
        let mut bytes = assemble(self.device, code, &[], false).unwrap().bytes;
        bytes.resize(bytes.len() + 512, 0);
        self.run_bytes(bytes)
    }

    /// Runs the code with each tier of handlers, which must agree.
    fn run_bytes(&mut self, code: Vec<u8>) -> Result<Stats, Stop> {
        let mut runs = [Tier::Reference, Tier::Portable, Tier::best()].map(|tier| self.run_at(tier, code.clone()));
        assert!(runs[0] == runs[1] && runs[0] == runs[2], "the tiers disagree: {runs:?}");
        self.buffer = std::mem::take(&mut runs[0].1);
        runs[0].0.clone()
    }

    fn walker<'a>(&self, binding_table: &'a (dyn Fn(u8) -> Result<Surface, String> + Sync)) -> Walker<'a> {
        let payload = |thread: u32| {
            let lanes = || (0..32).map(|lane| thread * u32::from(self.simd) + lane);
            let dwords = lanes().chain(lanes().map(|lane| 4 * lane)).chain(self.input.iter().copied());
            dwords.flat_map(u32::to_le_bytes).collect()
        };
        Walker {
            device: self.device,
            kernel_address: CODE,
            instruction_base: CODE - 0x1000,
            simd: self.simd.into(),
            group_start: self.first_group,
            group_end: [self.groups, self.rows_and_layers[0], self.rows_and_layers[1]],
            thread_shape: [self.threads, 1, 1],
            right_mask: self.right_mask,
            bottom_mask: u32::MAX,
            payloads: (0..self.threads).map(payload).collect(),
            slm_bytes: self.slm_bytes,
            slm_configured: self.slm_bytes != 0,
            barrier_enable: self.barrier_enable,
            scratch: self.scratch,
            retain_denormals: true,
            alternate_float_mode: false,
            general_state_base: GENERAL_STATE,
            general_state_size: 1 << 30,
            stateless_bypasses_l3: false,
            binding_table,
            images: &NoImages,
            sampler_table: 0,
            all_rules: self.all_rules,
            freshness: Freshness::default(),
        }
    }

    fn run_at(&self, tier: Tier, mut code: Vec<u8>) -> (Result<Stats, Stop>, Vec<u32>) {
        let mut buffer = self.buffer.clone();
        let scratch_bytes =
            self.scratch.map_or(0, |scratch| scratch.offset + u64::from(scratch.bytes_per_thread * self.scratch_slots));
        let mut scratch = vec![0u32; scratch_bytes as usize / 4];
        let buffer_bytes = 4 * buffer.len() as u64;
        let mut memory = AddressSpace::new();
        // SAFETY: the vectors outlive `memory`, and are not touched until it is dropped.
        unsafe {
            memory.map(CODE, code.as_mut_ptr(), code.len() as u64, false).unwrap();
            memory.map(BUFFER, buffer.as_mut_ptr().cast(), buffer_bytes, self.writable).unwrap();
            memory.map(GENERAL_STATE, scratch.as_mut_ptr().cast(), scratch_bytes, true).unwrap();
        }
        let binding_table = |index| match index {
            0..3 => Ok(Surface::Buffer {
                address: BUFFER,
                bytes: if index == 2 { 16 } else { buffer_bytes },
                raw: index != 1,
                bypasses_l3: false,
            }),
            _ => Err("it is empty".into()),
        };
        let walkers = [self.walker(&binding_table)];
        let result = match self.is_strict {
            true => (self.units.run_strictly(&walkers, &memory, &self.control, &Mutex::default()))
                .map(|stats| stats[0])
                .map_err(|(_, stop)| stop),
            false => self.units.run_at(tier, &walkers[0], &memory, &self.control),
        };
        drop(memory);
        (result, buffer)
    }
}

/// Sets bits of cr0.0.
fn control(bits: u32) -> Instruction {
    let cr0 = Dst::reg(Reg::Control, 0, Type::UD);
    op(Opcode::Or, 1, cr0, &[cr0.as_src(1), Src::ud(bits)]).no_mask().switching()
}

#[track_caller]
fn assert_names(fault: &Fault, words: &str) {
    assert!(fault.rule.contains(words), "expected `{words}` in: {fault}");
}
