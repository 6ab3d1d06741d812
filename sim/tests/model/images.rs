//! What the sampler and the typed and media block messages compute. Addresses are worked out from the manuals.

use cruller_isa::commands::AddressMode::{Border, Clamp, Mirror, MirrorOnce, Wrap};
use cruller_isa::commands::Filter::{Linear, Nearest};
use cruller_isa::commands::{BorderColor, PipeControl, SurfaceState};
use cruller_isa::image::ChannelOrder::{Alpha, Bgr, Bgra, Intensity, Luminance, R, Rg, Rgba};
use cruller_isa::image::Number::{Float, Sint, Snorm, Srgb, Uint, Unorm};
use cruller_isa::image::{Shape, SurfaceFormat, Tiling};
use cruller_isa::message::{Access, ImageMessage, SampleOp};

use crate::image_rig::{ImageRig, format, lanes, sample, typed};

const DEVICES: [&str; 5] = ["ivb", "hsw", "bdw", "skl", "icl"];

#[test]
fn each_generation_has_its_order_of_parameters() {
    let (u, v, zero) = (lanes(&[2]), lanes(&[1]), [0; 8]);
    for device in DEVICES {
        let mut it = ImageRig::new(device);
        let is_new = it.rig.device.has_level_zero_messages;
        (it.message, it.payload) =
            (sample(SampleOp::Load, 3), if is_new { vec![u, v, zero] } else { vec![u, zero, v] });
        assert_eq!(it.color::<f32>(), [13f32, 0.0, 0.0, 1.0], "{device}");
        (it.message, it.payload) = (sample(SampleOp::SampleLod, 3), vec![zero, lanes(&[3.5f32]), lanes(&[1.5f32])]);
        assert_eq!(it.reds(), [14.0, 1.0], "{device}");
        (it.message, it.payload) = (sample(SampleOp::Size, 1), vec![zero]);
        assert_eq!(it.color::<u32>(), [4, 2, 0, 1], "{device}");
    }
}

#[test]
fn address_modes() {
    let cases = [
        (Border, [0.0, 0.0, 1.0, 4.0, 0.0, 0.0]),
        (Clamp, [1.0, 1.0, 1.0, 4.0, 4.0, 4.0]),
        (Wrap, [3.0, 4.0, 1.0, 4.0, 1.0, 2.0]),
        (Mirror, [2.0, 1.0, 1.0, 4.0, 4.0, 2.0]),
        (MirrorOnce, [2.0, 1.0, 1.0, 4.0, 4.0, 4.0]),
    ];
    let mut it = ImageRig::new("skl");
    it.payload = vec![lanes(&[-0.3f32, -0.1, 0.0, 0.99, 1.0, 2.3])];
    for (mode, expected) in cases {
        it.sampler(Nearest, mode, true);
        assert_eq!(it.reds(), expected, "{mode:?}");
    }
}

#[test]
fn coordinates_become_fixed_point() {
    let mut it = ImageRig::new("skl");
    it.payload = vec![lanes(&[-1e-7f32, -1e-5, 0.999, f32::NAN, f32::INFINITY])];
    assert_eq!(it.reds(), [1.0, 0.0, 1.0, 1.0, 0.0]);
    (it.rig.sampler.round_u_min, it.rig.sampler.round_u_mag) = (true, true);
    assert_eq!(it.reds(), [1.0, 1.0, 2.0]);

    it.sampler(Linear, Border, false);
    it.payload = vec![lanes(&[0.75f32, 0.501, 0.503, 0.0, 2.0]), lanes(&[0.5f32, 0.5, 0.5, 0.5, 1.0])];
    assert_eq!(it.reds(), [1.25, 1.0, 1.0 + 1.0 / 256.0, 0.5, 7.5]);
}

#[test]
fn the_border_fills_only_the_channels_of_the_format() {
    let mut it = ImageRig::new("bdw");
    let [red, green, blue, alpha] = [5f32, 6.0, 7.0, 8.0].map(f32::to_bits);
    it.rig.border_color = BorderColor { red, green, blue, alpha };
    it.payload = vec![lanes(&[-1f32])];
    let cases = [(Rg, [5f32, 6.0, 0.0, 1.0]), (Rgba, [5.0, 6.0, 7.0, 8.0]), (Intensity, [5.0; 4])];
    for (order, expected) in cases {
        it.image(Shape::Plane, format(order, 8, Unorm), [4, 2, 1], Tiling::Linear);
        assert_eq!(it.color::<f32>(), expected, "{order:?}");
    }
    for (device, works) in [("ivb", false), ("hsw", false), ("bdw", true)] {
        let mut it = ImageRig::new(device);
        it.image(Shape::Plane, format(R, 8, Uint), [4, 2, 1], Tiling::Linear);
        it.payload = vec![lanes(&[-1f32])];
        assert_eq!(it.color::<u32>() == [0, 0, 0, 1], works, "{device}");
        (it.message, it.payload) = (sample(SampleOp::Load, 1), vec![lanes(&[-1])]);
        assert_eq!(it.color::<u32>(), [0, 0, 0, 1], "{device}");
    }
}

#[test]
fn formats_are_decoded() {
    let packed = SurfaceFormat::find_packed(Bgr, &[5, 6, 5], Unorm).unwrap();
    let cases = [
        (format(Bgra, 8, Unorm), 0xff33_0066u32, [0.2f32, 0.0, 0.4, 1.0]),
        (format(Rgba, 8, Snorm), 0x007f_8180, [-1.0, -1.0, 1.0, 0.0]),
        (format(Rgba, 8, Srgb), 0x33ff_bc00, [0.0, 0.502_886_5, 1.0, 0.2]),
        (format(Rg, 16, Float), 0x0001_c100, [-2.5, 2f32.powi(-24), 0.0, 1.0]),
        (format(Alpha, 8, Unorm), 0x33, [0.0, 0.0, 0.0, 0.2]),
        (format(Luminance, 16, Unorm), 0x3333, [0.2, 0.2, 0.2, 1.0]),
        (packed, 0xf801, [1.0, 0.0, 1.0 / 31.0, 1.0]),
    ];
    let mut it = ImageRig::new("icl");
    for (format, texel, expected) in cases {
        it.image(Shape::Plane, format, [1; 3], Tiling::Linear);
        it.put(0, &[texel]);
        assert_eq!(it.color::<f32>(), expected, "{format}");
    }
    it.image(Shape::Plane, format(Rg, 8, Sint), [1; 3], Tiling::Linear);
    assert_eq!(it.color::<i32>(), [1, -8, 0, 1]);
}

#[test]
fn only_the_filter_flushes_denormals() {
    let mut it = ImageRig::new("skl");
    it.put(0, &[0x8000_0001u32]);
    assert_eq!(it.color::<u32>()[0], 0x8000_0000);
    it.message = sample(SampleOp::LoadLevelZero, 1);
    assert_eq!(it.color::<u32>()[0], 0x8000_0001);
}

#[test]
fn channel_selects_start_with_haswell() {
    for (device, expected) in [("ivb", [2f32, 0.0, 0.0, 1.0]), ("hsw", [0.0, 2.0, 1.0, 2.0])] {
        let mut it = ImageRig::new(device);
        let image = &mut it.rig.image;
        [image.select_red, image.select_green, image.select_blue, image.select_alpha] = [0, 4, 1, 4];
        it.payload = vec![lanes(&[1f32])];
        assert_eq!(it.color::<f32>(), expected, "{device}");
    }
}

#[test]
fn the_response_follows_the_channel_mask() {
    let (one, untouched) = (1f32.to_bits(), !0);
    let mut it = ImageRig::new("hsw");
    it.header[2] = 0b0110 << 12;
    assert_eq!(it.color::<u32>(), [one, untouched, untouched, one]);
    let short = |channels, half, header| ImageMessage::Sample {
        op: SampleOp::Sample,
        surface: 1,
        sampler: 0,
        lanes: 8,
        parameters: 1,
        channels,
        half,
        header,
    };
    for device in ["bdw", "skl"] {
        let mut it = ImageRig::new(device);
        (it.message, it.header[2]) = (short(2, false, true), 0b0110 << 12);
        assert_eq!(it.color::<u32>(), [one, one, untouched, untouched], "{device}");
    }
    let mut it = ImageRig::new("skl");
    it.message = short(2, true, false);
    assert_eq!(it.color::<u32>(), [0x3c00_3c00, 0, untouched, untouched]);
}

#[test]
fn slices_and_tiles_lie_where_the_manuals_put_them() {
    let floats = format(R, 32, Float);
    // Texel (5, 2) of slice 1, in an image of 40 by 3 by 2. Y-tiled rows are 256 bytes long, and linear ones 192.
    let cases = [
        ("byt", Shape::Volume, Tiling::Y, 512 + 6 * 16 + 4),
        ("ivb", Shape::Volume, Tiling::Y, 512 + 6 * 16 + 4 - 64),
        ("bdw", Shape::Volume, Tiling::Y, 512 + 6 * 16 + 4),
        ("skl", Shape::Volume, Tiling::Y, 2 * 4096 + 512 + 2 * 16 + 4),
        ("skl", Shape::Plane, Tiling::X, 6 * 512 + 20),
        ("hsw", Shape::Plane, Tiling::X, 6 * 512 + 20 + 64),
        ("icl", Shape::Plane, Tiling::Linear, 6 * 192 + 20),
    ];
    for (device, shape, tiling, offset) in cases {
        let mut it = ImageRig::new(device);
        it.image(shape, floats, [40, 3, 2], tiling);
        it.put(offset, &[77f32]);
        (it.message, it.payload) = (sample(SampleOp::Sample, 3), [5f32, 2.0, 1.0].map(|at| lanes(&[at])).to_vec());
        assert_eq!(it.reds(), [77.0], "{device} {shape:?} {tiling:?}");
    }
    for (device, offset) in [("bdw", 4 * 64), ("skl", 64)] {
        let mut it = ImageRig::new(device);
        it.image(Shape::Line, floats, [4, 1, 3], Tiling::Linear);
        it.sampler(Nearest, Clamp, true);
        it.put(offset, &[77f32]);
        it.put(2 * offset, &[88f32]);
        it.payload = vec![[0; 8], lanes(&[-3f32, 0.5, 0.6, 1.5, 9.0])];
        assert_eq!(it.reds(), [1.0, 1.0, 77.0, 88.0, 88.0], "{device}");
    }
}

#[test]
fn a_buffer_is_loaded_by_element_and_a_null_surface_is_zero() {
    let mut it = ImageRig::new("ivb");
    it.image(Shape::Buffer, format(Rg, 32, Float), [1000, 1, 1], Tiling::Linear);
    it.put(8 * 999, &[77f32, 0.0, 88.0]);
    (it.message, it.payload) = (sample(SampleOp::Load, 1), vec![lanes(&[1, 999, 1000])]);
    assert_eq!(it.reds(), [3.0, 77.0, 0.0]);
    it.rig.image.surface_type = SurfaceState::TYPE_NULL;
    assert_eq!(it.color::<u32>(), [0; 4]);
}

#[test]
fn typed_writes_round_and_saturate() {
    let floats = |color: [f32; 4]| color.map(f32::to_bits);
    let cases = [
        (format(Bgra, 8, Unorm), floats([2.0, 0.5, -1.0, f32::NAN]), 0x00ff_8000),
        (format(Rgba, 8, Snorm), floats([-2.0, 0.5, 1.0, 0.0]), 0x007f_4081),
        (format(Rg, 16, Float), floats([2049.0, 1e9, 0.0, 0.0]), 0x7c00_6800),
        (format(Rgba, 8, Uint), [1, 256, !0, 7], 0x07ff_ff01),
        (format(Rg, 16, Sint), [40_000, -40_000i32 as u32, 0, 0], 0x8000_7fff),
    ];
    for device in DEVICES {
        let mut it = ImageRig::new(device);
        it.rig.edit_at(it.rig.batch.len() - 3, |c: &mut PipeControl| c.render_target_cache_flush = true);
        for (format, color, expected) in cases {
            it.image(Shape::Plane, format, [4, 2, 1], Tiling::Linear);
            // The second lane is outside the image, and the header masks the others.
            (it.message, it.header[7]) = (typed(Access::Write, 2), 0xff03);
            it.payload = [[lanes(&[1, 4]), lanes(&[1, 0])].as_slice(), &color.map(|channel| [channel; 8])].concat();
            it.run().unwrap();
            assert_eq!([it.dword(68), it.dword(0), it.dword(16)], [expected, 1f32.to_bits(), 0], "{device} {format}");
        }
    }
}

#[test]
fn typed_reads_obey_the_header_and_the_bounds() {
    let mut it = ImageRig::new("ivb");
    (it.message, it.payload) = (typed(Access::Read, 2), vec![lanes(&[3, 4]), lanes(&[1, 0])]);
    assert_eq!(it.reds(), [14.0, 0.0, 1.0]);
    let (access, header) = (Access::Read, true);
    it.message = ImageMessage::Typed { access, surface: 1, coordinates: 2, channels: 0b1000, high_slots: true, header };
    it.header[7] = 0x0201;
    assert_eq!(it.run().unwrap()[0][..3], [!0, 1f32.to_bits(), !0]);
}

#[test]
fn media_blocks_repeat_the_edge_and_write_only_inside() {
    let mut it = ImageRig::new("skl");
    it.message = ImageMessage::MediaBlock { access: Access::Read, surface: 1, registers: 1 };
    it.header[..3].copy_from_slice(&[8, 1, 1 << 16 | 15]);
    assert_eq!(it.reds(), [13.0, 14.0, 14.0, 14.0, 13.0, 14.0, 14.0, 14.0]);
    it.message = ImageMessage::MediaBlock { access: Access::Write, surface: 1, registers: 1 };
    it.payload = vec![[1, 2, 3, 4, 5, 6, 7, 8]];
    it.run().unwrap();
    assert_eq!([72, 76, 80, 136].map(|offset| it.dword(offset)), [1, 2, 0, 0]);
}

#[test]
fn media_blocks_take_the_width_for_dwords() {
    let mut it = ImageRig::new("skl");
    it.image(Shape::Plane, format(R, 8, Uint), [2, 1, 1], Tiling::Linear);
    it.message = ImageMessage::MediaBlock { access: Access::Read, surface: 1, registers: 1 };
    it.header[..3].copy_from_slice(&[0, 0, 1 << 16 | 15]);
    let last_byte = f32::from_le_bytes([2f32.to_le_bytes()[3]; 4]);
    assert_eq!(it.reds(), [1.0, 2.0, last_byte, last_byte, 1.0, 2.0, last_byte, last_byte]);
}
