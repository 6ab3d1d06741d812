//! The decoder, and all that reads a decoded instruction. An input is a byte for the device, then machine code.

use crate::{DEVICES, Target, change_a_byte, compiled, device};
use cruller_isa::message::Message;
use cruller_isa::rules::{self, Scope};
use cruller_isa::{NATIVE_BYTES, compact, decode, decode_all, disassemble, encode, expand};

pub const TARGET: Target = Target { name: "instructions", check, seeds, mutate: change_a_byte };

fn check(input: &[u8]) -> bool {
    let Some((&choice, code)) = input.split_first() else { return false };
    let device = device(choice);
    if let [sfid, descriptor, extended, ..] = code.as_chunks().0 {
        let _ = Message::decode(device, sfid[0] % 16, u32::from_le_bytes(*descriptor), u32::from_le_bytes(*extended));
    }
    let listing = disassemble(device, code);
    let Ok(decoded) = decode_all(device, code) else { return false };
    assert!(listing.is_ok(), "what decodes has a listing");
    for (offset, instruction) in &decoded {
        let bytes = &code[*offset as usize..];
        rules::broken(device, instruction, Scope::Compiler).for_each(drop);
        if decode(device, bytes).is_ok_and(|(_, size)| size == NATIVE_BYTES) {
            let native = encode(device, instruction).expect("what decodes can be encoded");
            assert_eq!(native, bytes[..NATIVE_BYTES]);
            assert!(compact(device, native).is_none_or(|short| expand(device, short) == Ok(native)));
        }
    }
    let _ = rules::check_program(device, &Vec::from_iter(decoded.into_iter().map(|it| it.1)), Scope::Compiler);
    true
}

/// Runs of a few instructions from our own kernels.
fn seeds() -> Vec<Vec<u8>> {
    let mut seeds = Vec::new();
    for choice in 0..DEVICES.len() as u8 {
        for kernel in compiled(device(choice)).kernels {
            let decoded = decode_all(device(choice), &kernel.code).expect("our own code decodes");
            let starts: Vec<_> = decoded.iter().step_by(4).map(|&(offset, _)| offset as usize).collect();
            seeds.extend(starts.windows(2).map(|run| [&[choice], &kernel.code[run[0]..run[1]]].concat()));
        }
    }
    seeds
}
