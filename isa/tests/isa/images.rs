use cruller_isa::commands::{Layout, SurfaceState};
use cruller_isa::device::Generation::{Gen7, Gen8, Gen9, Gen11, Gen75};
use cruller_isa::image::{Channel, ChannelOrder, ImageLayout, Number, Shape, SurfaceFormat, Tiling};

use crate::device;

fn rgba8() -> SurfaceFormat {
    SurfaceFormat::find(ChannelOrder::Rgba, 8, Number::Unorm).unwrap()
}

#[test]
fn a_format_knows_its_channels_and_what_a_device_can_do_with_it() {
    let packed = SurfaceFormat::from_code(0x100).unwrap();
    assert_eq!((packed.to_string().as_str(), packed.bytes()), ("B5G6R5_UNORM", 2));
    let channel = |start, bits| Some(Channel { start, bits });
    assert_eq!(packed.channels(), [channel(11, 5), channel(5, 6), channel(0, 5), None]);
    assert_eq!(rgba8().code, 0xc7);
    assert_eq!(["ivb", "skl", "icl"].map(|name| rgba8().can_typed_read(device(name))), [false, false, true]);
    assert!(!SurfaceFormat::find(ChannelOrder::Rgba, 8, Number::Srgb).unwrap().can_typed_write());
    for format in SurfaceFormat::ALL {
        assert_eq!(SurfaceFormat::from_code(format.code), Some(*format));
        // The manuals number formats in ranges of one size.
        assert_eq!(format.bytes(), [16, 12, 8, 4, 2, 1][format.code as usize >> 6], "{format}");
    }
}

#[test]
fn tiles_are_pages_in_rows() {
    let corners = [(15, 0), (16, 0), (0, 1), (127, 31), (128, 0), (0, 32)];
    assert_eq!(corners.map(|(x, row)| Tiling::Y.offset(x, row, 256)), [15, 512, 16, 4095, 4096, 8192]);
    let corners = [(0, 1), (511, 7), (512, 0), (0, 8)];
    assert_eq!(corners.map(|(x, row)| Tiling::X.offset(x, row, 1024)), [512, 4095, 4096, 8192]);
    assert_eq!([0x200, 0x400, 0x640].map(|offset| Tiling::Y.swizzle(offset)), [0x240, 0x400, 0x600]);
    assert_eq!([0x200, 0x400, 0x640].map(|offset| Tiling::X.swizzle(offset)), [0x240, 0x440, 0x640]);
}

#[test]
fn a_layout_survives_its_surface_state_and_its_texels_do_not_overlap() {
    let kinds = [
        (Shape::Buffer, false, [20_000, 1, 1], Tiling::Linear),
        (Shape::Line, true, [33, 1, 5], Tiling::Linear),
        (Shape::Plane, false, [130, 9, 1], Tiling::X),
        (Shape::Plane, true, [33, 35, 3], Tiling::Y),
        (Shape::Volume, false, [33, 5, 3], Tiling::Y),
        (Shape::Volume, false, [7, 5, 3], Tiling::Linear),
    ];
    for generation in [Gen7, Gen75, Gen8, Gen9, Gen11] {
        for (shape, array, size @ [width, height, depth], tiling) in kinds {
            let layout = ImageLayout::new(generation, shape, array, rgba8(), size, tiling);
            let dwords = layout.surface_state(generation, 0x1000, 0).to_dwords(generation);
            assert_eq!(ImageLayout::of(generation, &SurfaceState::unpack(generation, &dwords).unwrap()), Ok(layout));
            let mut used = vec![false; layout.bytes() as usize / 4];
            for index in 0..width * height * depth {
                let offset = layout.offset([index % width, index / width % height, index / width / height]);
                assert!(!std::mem::replace(&mut used[offset as usize / 4], true), "{layout:?}");
            }
        }
    }
}

/// Ivy Bridge PRM vol. 1 part 1, 6.18.4.7.2 and 6.18.6.
#[test]
fn gen7_derives_the_distance_between_slices() {
    let rows = |shape, array_of_one_level, vertical_alignment| {
        let layout = ImageLayout::new(Gen7, shape, shape == Shape::Plane, rgba8(), [4, 9, 2], Tiling::Linear);
        let state = SurfaceState { array_of_one_level, vertical_alignment, ..layout.surface_state(Gen7, 0, 0) };
        ImageLayout::of(Gen7, &state).unwrap().slice_rows
    };
    assert_eq!([rows(Shape::Plane, true, 0), rows(Shape::Plane, true, 1)], [10, 12]);
    assert_eq!([rows(Shape::Plane, false, 0), rows(Shape::Volume, false, 0)], [10 + 4 + 24, 10]);
}
