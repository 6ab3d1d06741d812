//! Mesa's assembler tests: its text beside the bytes that it makes.

use cruller_isa::inst::{Descriptor, Format, Instruction, Reg};
use cruller_isa::message::{Access, ImageMessage, Message, SampleOp};
use cruller_isa::{Device, compact, decode, encode, expand};

use crate::{device, shared_data};

struct Golden {
    device: Device,
    text: String,
    bytes: [u8; 16],
}

impl Golden {
    fn decoded(&self) -> Instruction {
        decode(self.device, &self.bytes).unwrap_or_else(|error| panic!("{}: {}: {error}", self.device, self.text)).0
    }
}

fn goldens() -> Option<Vec<Golden>> {
    let root = shared_data("eu-asm")?;
    let mut goldens = Vec::new();
    for (folder, name) in [("gen7", "ivb"), ("gen7.5", "hsw"), ("gen8", "bdw"), ("gen9", "skl"), ("gen11", "icl")] {
        let paths = std::fs::read_dir(root.join(folder)).unwrap().map(|entry| entry.unwrap().path());
        for path in paths.filter(|path| path.extension().is_some_and(|extension| extension == "asm")) {
            let assembly = std::fs::read_to_string(&path).unwrap();
            let texts = assembly
                .split(';')
                .map(|statement| statement.lines().filter(|line| !line.ends_with(':')).collect::<String>());
            let expected = std::fs::read_to_string(path.with_extension("expected")).unwrap();
            goldens.extend(expected.lines().zip(texts).map(|(line, text)| {
                let bytes: Vec<u8> =
                    line.split_whitespace().map(|byte| u8::from_str_radix(byte, 16).unwrap()).collect();
                Golden { device: device(name), text, bytes: bytes.try_into().unwrap() }
            }));
        }
    }
    assert_eq!(goldens.len(), 8559);
    Some(goldens)
}

#[test]
fn every_golden_round_trips_bit_for_bit() {
    let Some(goldens) = goldens() else { return };
    let mut compacted = 0;
    for golden in &goldens {
        assert_eq!(encode(golden.device, &golden.decoded()), Ok(golden.bytes), "{}", golden.text);
        if let Some(short) = compact(golden.device, golden.bytes) {
            assert_eq!(expand(golden.device, short), Ok(golden.bytes), "{}", golden.text);
            compacted += 1;
        }
    }
    assert!(compacted > 500, "only {compacted} compacted");
}

/// A round trip would survive two fields that were swapped; Mesa's text would not.
#[test]
fn goldens_decode_to_mesas_registers_and_types() {
    let Some(goldens) = goldens() else { return };
    for golden in &goldens {
        let inst = golden.decoded();
        if !matches!(inst.opcode.format(), Format::Basic | Format::ThreeSource) {
            continue;
        }
        let operands =
            [(inst.dst.place, inst.dst.ty)].into_iter().chain(inst.sources().iter().map(|src| (src.place, src.ty)));
        let ours: Vec<String> =
            operands
                .filter_map(|(place, ty)| {
                    if let Some(Reg::Grf(number)) = place.reg() { Some(format!("{number}{ty:?}")) } else { None }
                })
                .collect();
        let mesas: Vec<String> = (golden.text.split_whitespace())
            .filter_map(|word| {
                let operand = word.trim_start_matches(['-', '~']).trim_start_matches("(abs)").strip_prefix('g')?;
                let number: String = operand.chars().take_while(char::is_ascii_digit).collect();
                let ty: String = operand.chars().filter(char::is_ascii_uppercase).collect();
                (!number.is_empty()).then_some(number + &ty)
            })
            .collect();
        assert_eq!(ours, mesas, "{}: {}", golden.device, golden.text);
        assert!(golden.text.contains(inst.opcode.name()), "{}", golden.text);
    }
}

#[test]
fn untyped_messages_decode_as_mesa_names_them() {
    let Some(goldens) = goldens() else { return };
    let mut seen = std::collections::HashSet::new();
    for golden in goldens.iter().filter(|golden| golden.text.contains("untyped") && !golden.text.contains("4x2")) {
        let inst = golden.decoded();
        let send = inst.as_send().unwrap();
        let (Descriptor::Immediate(descriptor), Descriptor::Immediate(extended), None) =
            (send.descriptor, send.extended, inst.align16)
        else {
            continue;
        };
        let name = match Message::decode(golden.device, send.sfid, descriptor, extended) {
            Ok(Message::Untyped { access: Access::Read, .. }) => "surface read",
            Ok(Message::Untyped { access: Access::Write, .. }) => "surface write",
            Ok(Message::Atomic { .. }) => "atomic",
            other => panic!("{}: {}: {other:?}", golden.device, golden.text),
        };
        assert!(golden.text.contains(name), "{}", golden.text);
        seen.insert((golden.device.name(), name));
    }
    assert!(seen.contains(&("ivb", "surface read")) && seen.contains(&("skl", "atomic")), "{seen:?}");
}

#[test]
fn image_messages_decode_as_mesa_names_them() {
    let Some(goldens) = goldens() else { return };
    let names = SampleOp::ALL.iter().flat_map(|op| [8, 16].map(|lanes| format!("MsgDesc: {} SIMD{lanes} ", op.name())));
    let names: Vec<_> = names.chain([" typed surface read", " typed surface write"].map(String::from)).collect();
    let mut seen = std::collections::HashSet::new();
    // A pixel shader's last sample may go straight to the render target.
    for golden in goldens.iter().filter(|golden| !golden.text.contains("4x2") && !golden.text.contains("EOT")) {
        let Some(mesas) = names.iter().find(|name| golden.text.contains(*name)) else { continue };
        let send = golden.decoded().as_send().unwrap();
        let (Descriptor::Immediate(descriptor), Descriptor::Immediate(extended)) = (send.descriptor, send.extended)
        else {
            continue;
        };
        let ours = match Message::decode(golden.device, send.sfid, descriptor, extended) {
            Ok(Message::Image(ImageMessage::Sample { op, surface, sampler, lanes, .. })) => {
                assert!(golden.text.contains(&format!("Surface = {surface} Sampler = {sampler} ")), "{}", golden.text);
                format!("MsgDesc: {} SIMD{lanes} ", op.name())
            }
            Ok(Message::Image(ImageMessage::Typed { access, .. })) => {
                format!(" typed surface {access:?}").to_lowercase()
            }
            other => panic!("{}: {}: {other:?}", golden.device, golden.text),
        };
        assert_eq!(&ours, mesas, "{}", golden.text);
        seen.insert((golden.device.name(), ours));
    }
    assert!(seen.contains(&("ivb", " typed surface write".into())) && seen.len() > 40, "{seen:?}");
}

#[test]
fn damaged_instructions_are_refused_or_round_trip() {
    let Some(goldens) = goldens() else { return };
    let mut random = fastrand::Rng::with_seed(1);
    let (mut refused, mut accepted) = (0, 0);
    for golden in goldens.iter().flat_map(|golden| [golden; 20]) {
        let flips = (0..random.u32(1..6)).fold(0, |flips, _| flips | 1u128 << random.u32(..128));
        let bytes = (u128::from_le_bytes(golden.bytes) ^ flips).to_le_bytes();
        let Ok((inst, size)) = decode(golden.device, &bytes) else {
            refused += 1;
            continue;
        };
        accepted += 1;
        // Neither may panic, whatever the instruction.
        assert!(!inst.display(golden.device).to_string().is_empty());
        cruller_isa::rules::broken(golden.device, &inst, cruller_isa::rules::Scope::Compiler).count();
        if size == 16 {
            assert_eq!(encode(golden.device, &inst), Ok(bytes));
        }
    }
    assert!(refused > 10_000 && accepted > 10_000, "{refused} refused, {accepted} accepted");
}
