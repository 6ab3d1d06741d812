//! Sampler state and its border colour. Sources: Bay Trail PRM vol. 2d; Broxton PRM vol. 2c.

use super::layout::{all, bit, split};
use crate::device::Generation::{Gen8, Gen75};
use crate::inst::coded_enum;

layouts! {
    /// The interface descriptor points to a table of these, which is aligned to 32 bytes.
    SamplerState = "SAMPLER_STATE", opcode None, dwords [4; 5] {
        /// A [`Filter`].
        min_filter: u32 = "Min Mode Filter", all(14, 16);
        mag_filter: u32 = "Mag Mode Filter", all(17, 19);
        /// 0 uses one level, 1 the nearest, and 3 blends two.
        mip_filter: u32 = "Mip Mode Filter", all(20, 21);
        lod_preclamp: bool = "LOD PreClamp Enable", bit(28).until(Gen75);
        lod_preclamp_mode: u32 = "LOD PreClamp Mode", all(27, 28).since(Gen8);
        /// For cube maps alone. Intel's compiler sets it.
        cube_override: bool = "Cube Surface Control Mode", bit(32);
        /// For the messages that compare (`sample_c`) alone. Intel's compiler sets it.
        shadow_function: u32 = "Shadow Function", all(33, 35);
        max_lod: u32 = "Max LOD", all(40, 51);
        min_lod: u32 = "Min LOD", all(52, 63);
        /// From the dynamic state base.
        border_color: u32 = "Border Color Pointer", split((69, 95), (70, 87)).address();
        /// An [`AddressMode`].
        address_r: u32 = "TCZ Address Control Mode", all(96, 98);
        address_v: u32 = "TCY Address Control Mode", all(99, 101);
        address_u: u32 = "TCX Address Control Mode", all(102, 104);
        unnormalized: bool = "Non-normalized Coordinate Enable", bit(106);
        trilinear_quality: u32 = "Trilinear Filter Quality", all(107, 108);
        /// The coordinate is rounded to the sampler's fixed point, and not truncated.
        round_r_min: bool = "R Address Min Filter Rounding Enable", bit(109);
        round_r_mag: bool = "R Address Mag Filter Rounding Enable", bit(110);
        round_v_min: bool = "V Address Min Filter Rounding Enable", bit(111);
        round_v_mag: bool = "V Address Mag Filter Rounding Enable", bit(112);
        round_u_min: bool = "U Address Min Filter Rounding Enable", bit(113);
        round_u_mag: bool = "U Address Mag Filter Rounding Enable", bit(114);
    }

    /// The bits of four floats or, from Gen8, of four integers for an integer format. A channel that the surface's
    /// format lacks keeps its default. Haswell's colours for integer formats are left out.
    BorderColor = "SAMPLER_BORDER_COLOR_STATE", opcode None, dwords [4, 20, 4, 4, 4] {
        red: u32 = "Border Color Float Red", all(0, 31);
        green: u32 = "Border Color Float Green", all(32, 63);
        blue: u32 = "Border Color Float Blue", all(64, 95);
        alpha: u32 = "Border Color Float Alpha", all(96, 127);
    }
}

coded_enum! {
    Filter {
        Nearest = 0 "NEAREST",
        Linear = 1 "LINEAR",
    }
}

coded_enum! {
    /// What a coordinate outside the image stands for.
    AddressMode {
        Wrap = 0 "WRAP",
        Mirror = 1 "MIRROR",
        /// The texel at the edge.
        Clamp = 2 "CLAMP",
        Border = 4 "CLAMP_BORDER",
        /// Mirrored about 0, then clamped.
        MirrorOnce = 5 "MIRROR_ONCE",
    }
}

impl AddressMode {
    pub fn allows_unnormalized(self) -> bool {
        matches!(self, Self::Clamp | Self::Border)
    }
}

impl BorderColor {
    /// Enough for every generation.
    pub const ALIGNMENT: u32 = 64;
}

impl SamplerState {
    /// A sampler for images of one level. Unnormalized coordinates cannot repeat, and are clamped instead.
    pub fn new(filter: Filter, address: AddressMode, normalized: bool, border_color: u32) -> Self {
        let address = if normalized || address.allows_unnormalized() { address } else { AddressMode::Clamp } as u32;
        // Intel's driver, Mesa and Beignet all round for this filter alone.
        let round = filter == Filter::Linear;
        Self {
            min_filter: filter as u32,
            mag_filter: filter as u32,
            lod_preclamp: true,
            lod_preclamp_mode: 2,
            border_color,
            address_r: address,
            address_v: address,
            address_u: address,
            unnormalized: !normalized,
            round_r_min: round,
            round_r_mag: round,
            round_v_min: round,
            round_v_mag: round,
            round_u_min: round,
            round_u_mag: round,
            ..Self::default()
        }
    }
}
