use cruller_isa::assemble;
use cruller_isa::inst::Instruction;
use cruller_isa::message::{Access, AtomicOp, ImageMessage, Message, Owords, SampleOp, Space};
use cruller_tests::iga;

use crate::device;

#[test]
fn iga64_describes_our_messages_as_we_meant_them() {
    use Access::{Read, Write};
    let (surface, a64, header) = (Space::Surface(3), Space::A64 { coherent: false }, false);
    let atomic = |op, space, bytes| Message::Atomic { op, space, lanes: 8, bytes, returns: true, header };
    let sample = |op, lanes, half| {
        Message::Image(ImageMessage::Sample {
            op,
            surface: 3,
            sampler: 5,
            lanes,
            parameters: 1,
            channels: 4,
            half,
            header,
        })
    };
    let typed = |access, channels, high_slots| {
        Message::Image(ImageMessage::Typed { access, surface: 3, coordinates: 2, channels, high_slots, header })
    };
    let cases = [
        (sample(SampleOp::Sample, 8, false), "simd8 sample using sampler index 5"),
        (sample(SampleOp::SampleLod, 16, false), "simd16 sample override LOD using sampler index 5"),
        (sample(SampleOp::SampleLevelZero, 16, true), "simd16 16b sample with lod forced to 0 using sampler index 5"),
        (sample(SampleOp::Load, 16, false), "simd16 sample load using sampler index 5"),
        (sample(SampleOp::LoadLevelZero, 8, false), "simd8 sample load with lod forced to 0 using sampler index 5"),
        (sample(SampleOp::Size, 8, false), "simd8 sample res info using sampler index 5"),
        (Message::Image(ImageMessage::FlushSamplerCache), "simd32/64 sampler cache flush using sampler index 0"),
        (typed(Read, 0b101, false), "typed surface read with xz"),
        (typed(Write, 0b11, true), "typed surface write (high slot group) with xy"),
        (Message::Image(ImageMessage::MediaBlock { access: Read, surface: 3, registers: 2 }), "media block read"),
        (Message::Image(ImageMessage::MediaBlock { access: Write, surface: 3, registers: 2 }), "media block write"),
        (
            Message::Untyped { access: Read, space: surface, lanes: 16, channels: 0b1101, header },
            "untyped surface read with xzw",
        ),
        (
            Message::Untyped { access: Write, space: a64, lanes: 8, channels: 0b11, header },
            "a64 untyped surface write with xy",
        ),
        (atomic(AtomicOp::UnsignedMin, surface, 4), "untyped atomic int32 unsigned-integer min"),
        (atomic(AtomicOp::SignedMax, surface, 4), "untyped atomic int32 signed-integer max"),
        (atomic(AtomicOp::CompareExchange, a64, 8), "untyped a64 atomic int64 integer compare and swap"),
        (atomic(AtomicOp::FloatMin, surface, 4), "float atomic min (32b) with return"),
        (atomic(AtomicOp::FloatMax, a64, 4), "a64 float atomic max (32b) with return"),
        (
            Message::ByteScattered { access: Read, space: surface, lanes: 16, bytes: 2, header },
            "byte gathering read 16b",
        ),
        (
            Message::ByteScattered { access: Write, space: a64, lanes: 16, bytes: 4, header },
            "a64 byte scattering write 32b",
        ),
        (
            Message::DwordScattered { access: Write, space: surface, lanes: 8, count: 1, header },
            "dword scattering write",
        ),
        (
            Message::DwordScattered { access: Read, space: Space::Constant(3), lanes: 8, count: 1, header },
            "constant dword gathering read",
        ),
        (Message::DwordScattered { access: Read, space: a64, lanes: 8, count: 2, header }, "a64 dword gathering read"),
        (Message::QwordScattered { access: Write, space: a64, lanes: 8, count: 1 }, "a64 qword scattering write"),
        (
            Message::OwordBlock { access: Write, space: surface, size: Owords::Four, aligned: true },
            "oword block write x4",
        ),
        // Intel's later manuals call the form that needs only dword alignment "aligned".
        (
            Message::OwordBlock { access: Read, space: surface, size: Owords::Eight, aligned: false },
            "oword aligned block read x8",
        ),
        (
            Message::OwordBlock { access: Read, space: a64, size: Owords::Two, aligned: false },
            "a64 aligned oword block read x2",
        ),
        (Message::HwordBlock { access: Read, space: a64, registers: 4 }, "a64 unaligned hword block read x4"),
        (
            Message::ScratchBlock { access: Write, registers: 8, offset: 5, dword_channels: false },
            "hword scratch block write x8",
        ),
        (Message::Fence { slm: true, commit: true, flush: 0 }, "synchronized SLM fence"),
        (Message::Barrier, "signal barrier"),
        (Message::EndOfThread, "end of thread"),
    ];
    let icl = device("icl");
    let sends = cases.map(|(message, _)| Instruction::send(8, Some(2), 112, None, message.encode(icl).unwrap()));
    let text = iga::disassemble(icl, &assemble(icl, &sends, &[], false).unwrap().bytes).unwrap();
    let descriptions: Vec<_> = text.lines().filter_map(|line| Some(line.split("; ").nth(2)?.trim())).collect();
    assert_eq!(descriptions, cases.map(|(_, description)| description));
}
