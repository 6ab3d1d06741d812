//! Rules on where operands lie.

use super::Scope::{Compiler, Hardware};
use super::Test::{Any, Arithmetic};
use super::footprint::{Footprint, Subject};
use super::{MESA_GENERATOR, MESA_LOWERING, MESA_VALIDATOR, PRM, Rule};
use crate::inst::{Format, GRF_BYTES, GRF_COUNT, Opcode, Place, Reg, Region, Type};

pub(super) const RULES: &[Rule] = &[
    Rule {
        name: "access-mode",
        text: "this device has no Align16 access mode",
        source: MESA_VALIDATOR,
        scope: Hardware,
        test: Any(|i| i.align16.is_none() || i.can.has_align16),
    },
    Rule {
        name: "channel-range",
        text: "where a mask or flag is used, the channel offset is a multiple of the execution size and within 32",
        source: PRM,
        scope: Hardware,
        test: Any(|i| {
            let (channels, offset) = (i.lanes(), u32::from(i.channel_offset));
            let uses_offset = !i.no_mask || i.predicate.is_some() || i.condition.is_some();
            !uses_offset || offset.is_multiple_of(channels.max(1)) && offset + channels <= 32
        }),
    },
    Rule {
        name: "region-width",
        text: "a region's width is at most the execution size",
        source: PRM,
        scope: Hardware,
        test: Arithmetic(|i| i.opcode == Opcode::Ret || i.regions().all(|src| src.region.width <= i.exec_size)),
    },
    Rule {
        name: "region-single-row",
        text: "a region of one row has a vertical stride of width times horizontal stride, unless that is 0",
        source: PRM,
        scope: Hardware,
        test: Arithmetic(|i| {
            i.regions().map(|src| src.region).all(|Region { vertical, width, horizontal }| {
                let joins = u32::from(vertical) == u32::from(width) * u32::from(horizontal);
                width != i.exec_size || joins || horizontal == 0 && width > 1 || vertical == Region::ROW_ADDRESSES
            })
        }),
    },
    Rule {
        name: "region-single-column",
        text: "a region of width 1 has a horizontal stride of 0, and one with both strides 0 has width 1",
        source: PRM,
        scope: Hardware,
        test: Arithmetic(|i| {
            i.regions().map(|src| src.region).all(|region| match region.width {
                1 => region.horizontal == 0,
                _ => (region.vertical, region.horizontal) != (0, 0),
            })
        }),
    },
    Rule {
        name: "destination-stride",
        text: "a destination's stride is not 0",
        source: PRM,
        scope: Hardware,
        test: Arithmetic(|i| i.dst.stride != 0 || i.dst.place.is_null() || i.align16.is_some()),
    },
    Rule {
        name: "element-alignment",
        text: "an operand is aligned to the size of its type",
        source: PRM,
        scope: Hardware,
        test: Arithmetic(|i| {
            i.places()
                .zip(i.types())
                .all(|(place, ty)| place.grf_address().is_none_or(|start| start.is_multiple_of(ty.bytes())))
        }),
    },
    Rule {
        name: "row-in-one-register",
        text: "a row of a region does not cross into the next register",
        source: PRM,
        scope: Hardware,
        test: Arithmetic(|i| {
            let rows_fit = |read: Footprint| {
                let width = u32::from(read.region.width.max(1));
                let rows = (0..i.channels / width).map(|row| read.bytes(row * width..(row + 1) * width));
                rows.into_iter().all(|row| row.start / GRF_BYTES == (row.end - 1) / GRF_BYTES)
            };
            i.opcode.format() != Format::Basic || i.reads().all(|read| read.registers() == 1 || rows_fit(read))
        }),
    },
    Rule {
        name: "two-registers",
        text: "an operand spans at most two registers",
        source: PRM,
        scope: Hardware,
        test: Arithmetic(|i| {
            i.footprints().all(|operand| operand.registers() <= 2)
                && i.types().all(|ty| i.spanned_channels() * i.element_bytes(ty) <= 2 * GRF_BYTES)
        }),
    },
    Rule {
        name: "register-file-end",
        text: "an operand ends within r127",
        source: PRM,
        scope: Hardware,
        test: Arithmetic(|i| i.footprints().all(|operand| operand.end <= GRF_COUNT * GRF_BYTES)),
    },
    Rule {
        name: "packed-bytes",
        text: "only a raw mov writes packed bytes",
        source: PRM,
        scope: Hardware,
        test: Arithmetic(|i| i.exec_size == 1 || i.dst_step() != 1 || i.is_raw_move()),
    },
    Rule {
        name: "narrow-destination",
        text: "a destination narrower than the execution type has at least that type's stride, and its alignment",
        source: PRM,
        scope: Hardware,
        test: Arithmetic(|i| {
            narrowed_from(i).is_none_or(|execution| {
                let misalignment = i.dst_byte() % execution;
                i.dst_step() >= execution && (misalignment == 0 || i.dst.ty.bytes() == 1 && misalignment == 1)
            })
        }),
    },
    Rule {
        name: "narrow-destination-stride",
        text: "a destination narrower than the execution type has no more than that type's stride",
        source: PRM,
        // Intel's compiler writes bytes a dword apart from words.
        scope: Compiler,
        test: Arithmetic(|i| narrowed_from(i).is_none_or(|execution| i.dst_step() <= execution)),
    },
    Rule {
        name: "vector-immediate",
        text: "a vector immediate needs a 16-byte-aligned destination of word stride, or dword stride for floats",
        source: PRM,
        // Intel's compiler writes dwords from an integer vector.
        scope: Compiler,
        test: Arithmetic(|i| {
            let mut vectors = i.sources.iter().filter(|src| src.ty.is_vector_immediate());
            vectors.all(|src| i.dst_byte().is_multiple_of(16) && i.dst_step() == src.ty.bytes())
        }),
    },
    Rule {
        name: "even-split",
        text: "a destination's elements are split evenly between its two registers or, where a source spans two, \
               between the halves of its one",
        source: MESA_VALIDATOR,
        scope: Hardware,
        test: Arithmetic(|i| {
            let Some(written) = i.written else { return true };
            let strict = i.can.errata.even_destination_split;
            if written.registers() == 2 {
                !strict && i.opcode != Opcode::Math || 2 * written.channels_before(GRF_BYTES) == i.channels
            } else {
                !strict
                    || i.reads().all(|read| read.registers() == 1)
                    || [i.channels, i.channels / 2].contains(&written.channels_before(GRF_BYTES / 2))
            }
        }),
    },
    Rule {
        name: "paired-sources",
        text: "each half of a two-register destination comes from its own source register at the same offset, \
               except from a scalar or from packed words to packed dwords",
        source: PRM,
        scope: Hardware,
        test: Arithmetic(|i| {
            if !i.can.errata.strict_register_pairs || !i.writes_two_registers() {
                return true;
            }
            i.sources.iter().zip(i.read).all(|(src, read)| match read {
                Some(read) if read.registers() == 2 => {
                    let same_offset = read.address(i.channels / 2) == read.start + GRF_BYTES;
                    2 * read.channels_before(GRF_BYTES) == i.channels && (same_offset || i.sources.len() == 1)
                }
                Some(_) => {
                    let packed_words =
                        matches!(src.ty, Type::W | Type::UW) && src.region.stride(i.exec_size) == Some(1);
                    i.is_scalar(src) || packed_words && (i.dst.ty.bytes(), i.dst.stride) == (4, 1)
                }
                None => true,
            })
        }),
    },
    Rule {
        name: "second-half-mask",
        text: "the execution mask is right only up to SIMD16, and for two registers only with 8 channels in each \
               (4 doubles, except on Ivy Bridge)",
        source: MESA_LOWERING,
        scope: Hardware,
        test: Arithmetic(|i| {
            let doubles = i.types().any(|ty| ty == Type::DF);
            let halves_fit =
                if doubles { i.channels == 8 && !i.can.errata.doubles_count_as_dwords } else { i.channels == 16 };
            !i.can.errata.strict_register_pairs
                || i.no_mask
                || i.channels <= 16 && (halves_fit || !i.writes_two_registers())
        }),
    },
    Rule {
        name: "half-overlap",
        text: "the first half of a two-register instruction does not overwrite what the second half reads",
        source: "Mesa brw_fs_reg_allocate.cpp",
        // Intel's compiler allows such an overlap on Skylake.
        scope: Compiler,
        test: Arithmetic(|i| {
            let Some(written) = i.written.filter(|written| written.registers() == 2 && i.channels > 1) else {
                return true;
            };
            let overlap = |a: &std::ops::Range<u32>, b: &std::ops::Range<u32>| a.start < b.end && b.start < a.end;
            let half = i.channels / 2;
            let mut near = i.reads().filter(|read| overlap(&read.bytes(half..i.channels), &written.bytes(0..half)));
            near.all(|read| {
                let clobbered = |late| {
                    (0..half).any(|early| overlap(&read.bytes(late..late + 1), &written.bytes(early..early + 1)))
                };
                !(half..i.channels).any(clobbered)
            })
        }),
    },
    Rule {
        name: "double-pairs",
        text: "a region of doubles names them as pairs of dwords",
        source: PRM,
        scope: Hardware,
        test: Arithmetic(|i| {
            let in_pairs =
                |region: Region| region.width >= 2 && region.horizontal == 1 && region.vertical.is_multiple_of(2);
            !i.can.errata.doubles_count_as_dwords || i.regions().all(|src| src.ty != Type::DF || in_pairs(src.region))
        }),
    },
    Rule {
        name: "aligned-64-bit",
        text: "with a 64-bit type or a dword multiply, sources that are not scalar match the destination's offset and \
               its stride of whole qwords; nothing is indirect or architectural, and there is no dependency control",
        source: MESA_VALIDATOR,
        scope: Hardware,
        test: Arithmetic(|i| {
            let applies = i.can.errata.aligned_64bit_regions && i.opcode.format() == Format::Basic;
            !applies || !i.multiplies_dwords() && i.types().all(|ty| ty.bytes() < 8) || is_aligned_to_qwords(i)
        }),
    },
    Rule {
        name: "address-entries",
        text: "an indirect operand uses only entries that a0 has",
        source: PRM,
        scope: Hardware,
        test: Arithmetic(|i| {
            let fits = |place, entries| match place {
                Place::Indirect { address, .. } => {
                    u32::from(address) + entries <= u32::from(i.can.address_subregisters)
                }
                _ => true,
            };
            let rows = |region: Region| {
                if region.vertical == Region::ROW_ADDRESSES { i.channels / u32::from(region.width.max(1)) } else { 1 }
            };
            fits(i.dst.place, 1) && i.sources.iter().all(|src| fits(src.place, rows(src.region)))
        }),
    },
    Rule {
        name: "row-addresses",
        text: "only src0 has an address for each row; on Gen7 and 7.5 its destination is one register",
        source: PRM,
        scope: Hardware,
        test: Arithmetic(|i| {
            let [first, second, _] = i.src.map(|src| src.region.vertical == Region::ROW_ADDRESSES);
            !(second || first && i.can.errata.strict_register_pairs && i.writes_two_registers())
        }),
    },
    Rule {
        name: "indirect-carry",
        text: "an indirect operand's immediate is whole registers, since it does not carry into the register number",
        source: MESA_GENERATOR,
        scope: Compiler,
        test: Arithmetic(|i| {
            let may_carry = |place| matches!(place, Place::Indirect { offset, .. } if offset % GRF_BYTES as i16 != 0);
            !i.can.errata.indirect_offset_does_not_carry || !i.places().any(may_carry)
        }),
    },
];

fn is_aligned_to_qwords(i: &Subject) -> bool {
    let lined_up = i.regions().filter(|src| !i.is_scalar(src)).all(|src| {
        let Region { vertical, width, horizontal } = src.region;
        let step = u32::from(horizontal) * src.ty.bytes();
        let same_offset = matches!(src.place, Place::Direct { byte, .. } if u32::from(byte) == i.dst_byte());
        u32::from(vertical) == u32::from(width) * u32::from(horizontal)
            && step == i.dst_step()
            && step.is_multiple_of(8)
            && same_offset
    });
    let plain = i
        .places()
        .all(|place| matches!(place, Place::Immediate(_) | Place::Direct { reg: Reg::Grf(_) | Reg::Null, .. }));
    lined_up && plain && !(i.acc_write || i.opcode == Opcode::Mac || i.no_dependency_check || i.no_dependency_clear)
}

/// The size of the execution type, where the destination is narrower and must follow its layout.
fn narrowed_from(i: &Subject) -> Option<u32> {
    // Ivy Bridge writes each narrowed double as two dwords.
    let execution = i.sources.iter().map(|src| i.element_bytes(src.ty)).fold(2, u32::max);
    let exempt = i.exec_size == 1 || i.align16.is_some() || i.is_raw_move() || i.mixes_floats();
    (!exempt && i.dst.ty.bytes() < execution).then_some(execution)
}
