use cruller_isa::assemble;
use cruller_isa::inst::Instruction;
use cruller_isa::message::{Access, AtomicOp, Message, Owords, Space};
use cruller_tests::iga;

use crate::device;

#[test]
fn iga64_describes_our_messages_as_we_meant_them() {
    use Access::{Read, Write};
    let (surface, a64, header) = (Space::Surface(3), Space::A64 { coherent: false }, false);
    let atomic = |op, space, bytes| Message::Atomic { op, space, lanes: 8, bytes, returns: true, header };
    let cases = [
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
    let descriptions: Vec<_> = text.lines().filter_map(|line| Some(line.rsplit_once("; ")?.1.trim())).collect();
    assert_eq!(descriptions, cases.map(|(_, description)| description));
}
