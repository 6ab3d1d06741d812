//! Tests of the front end and the built-in library. Kernels run on the IR interpreter, so they need no back end.

mod asserts;
mod builtins;
mod completeness;
mod conversions;
mod defined_results;
mod diagnostics;
mod files;
mod floats;
mod integer_widths;
mod integers;
mod language;
mod limits;
mod structure;
mod worker;

use cruller_abi::protocol::{Failure, Input, Request, Response};
use cruller_codegen::interpreter::{Argument, Launch, interpret};
use cruller_codegen::ir::{Op, Unit, verify};
use cruller_isa::Device;
use cruller_llvm::Imported;

/// Its pointers name slots, so a test can relocate the program's data without knowing an address.
fn device() -> Device {
    "ivb".parse().unwrap()
}

fn request(source: &str, options: &str) -> Request {
    let mut request = Request::new(Input::Source { text: source.into(), name: "k.cl".into() }, device().pci_id());
    request.options = options.into();
    request.debug.verify = true;
    request
}

fn try_import(request: &Request) -> (Result<Imported, Failure>, Response) {
    let mut response = Response::failed(Failure::Build, String::new());
    (cruller_llvm::front_end(request, &mut response), response)
}

fn import_request(request: &Request) -> Imported {
    let (imported, response) = try_import(request);
    let imported = imported.unwrap_or_else(|_| panic!("{}", response.log));
    for unit in &imported.units {
        verify(unit).unwrap_or_else(|error| panic!("{error}\n{unit}"));
    }
    imported
}

fn import(source: &str) -> Imported {
    import_request(&request(source, ""))
}

fn count(unit: &Unit, is_wanted: impl Fn(Op) -> bool) -> usize {
    let blocks = unit.functions.iter().flat_map(|function| &function.blocks);
    blocks.flat_map(|block| &block.insts).filter(|inst| is_wanted(inst.op)).count()
}

/// One group of `items`, whose arguments are the buffers.
fn launch(items: usize, buffers: Vec<Vec<u8>>) -> Launch {
    Launch {
        group_size: [items as u32, 1, 1],
        group_count: [1; 3],
        global_offset: [0; 3],
        args: (0..buffers.len()).map(Argument::Buffer).collect(),
        buffers,
        program_data: None,
        max_steps: 10_000_000,
    }
}

/// Runs the last kernel, and gives the first buffer.
fn run(program: &Imported, mut launch: Launch) -> Vec<u8> {
    let mut data = program.data.bytes.clone();
    data.resize(program.data.size(), 0);
    for &at in &program.data.relocations {
        let field = data[at as usize..].first_chunk_mut().unwrap();
        let start = cruller_abi::pointer::slot_pointer(cruller_abi::pointer::PROGRAM_DATA_SLOT);
        *field = (u64::from_le_bytes(*field) + start).to_le_bytes();
    }
    launch.program_data = Some(launch.buffers.len());
    launch.buffers.push(data);
    interpret(program.units.last().unwrap(), device(), &mut launch).unwrap();
    launch.buffers.swap_remove(0)
}

fn ints(bytes: &[u8]) -> Vec<i32> {
    bytes.as_chunks().0.iter().map(|&chunk| i32::from_le_bytes(chunk)).collect()
}

/// The value of each expression for each row. The variables `a`, `b`, … have the type `ty` and the row's low bits; a
/// result is converted to `ulong`.
fn evaluate<const N: usize>(ty: &str, expressions: &[String], rows: &[[u64; N]]) -> Vec<Vec<u64>> {
    let mut source = "kernel void k(global ulong *out, global ulong *in) { size_t i = get_global_id(0);\n".to_owned();
    for (index, name) in ('a'..).take(N).enumerate() {
        source += &format!("{ty} {name} = *(global {ty} *)&in[i * {N} + {index}];\n");
    }
    for (index, expression) in expressions.iter().enumerate() {
        source += &format!("out[i * {} + {index}] = {expression};\n", expressions.len());
    }
    let input = rows.iter().flatten().flat_map(|value| value.to_le_bytes()).collect();
    let output = vec![0; rows.len() * expressions.len() * 8];
    let output = run(&import(&(source + "}")), launch(rows.len(), vec![output, input]));
    let results: Vec<_> = output.as_chunks().0.iter().map(|&chunk| u64::from_le_bytes(chunk)).collect();
    results.chunks(expressions.len()).map(<[u64]>::to_vec).collect()
}

#[derive(Clone, Copy)]
struct Integer {
    name: &'static str,
    bits: u32,
    signed: bool,
}

impl Integer {
    fn all() -> impl Iterator<Item = Self> {
        let names = ["char", "uchar", "short", "ushort", "int", "uint", "long", "ulong"];
        (0..).zip(names).map(|(index, name)| Self { name, bits: 8 << (index / 2), signed: index % 2 == 0 })
    }

    fn wrap(self, value: i128) -> i128 {
        let raised = value << (128 - self.bits);
        if self.signed { raised >> (128 - self.bits) } else { (raised as u128 >> (128 - self.bits)) as i128 }
    }

    fn saturate(self, value: i128) -> i128 {
        let least = if self.signed { -1 << (self.bits - 1) } else { 0 };
        value.clamp(least, least + (1 << self.bits) - 1)
    }

    /// Near zero, near a power of two, or of any length.
    fn sample(self, random: &mut fastrand::Rng) -> u64 {
        let magnitude = match random.u8(..4) {
            0 => random.u64(..3),
            1 => (1_u64 << (self.bits - 1)).wrapping_add_signed(random.i64(-1..2)),
            2 => (1_u64 << random.u32(..self.bits)) | 1 << random.u32(..self.bits) | random.u64(..2),
            _ => random.u64(..) >> (63 - random.u32(..self.bits)),
        };
        if random.bool() { magnitude } else { magnitude.wrapping_neg() }
    }
}
