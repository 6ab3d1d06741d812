//! The surface states of images, and sampler states.
//!
//! The rules are those of RENDER_SURFACE_STATE and SAMPLER_STATE in Bay Trail PRM vol. 2d and Broxton PRM vol. 2c.

use std::ops::Range;
use std::sync::Mutex;

use cruller_isa::commands::{AddressMode, BorderColor, Filter, Layout, SamplerState, SurfaceState};
use cruller_isa::device::Generation::{Gen8, Gen9, Gen75};
use cruller_isa::image::{ImageLayout, Shape, Tiling};

use super::heaps::Heap;
use super::launches::Launch;
use super::{Halt, Run};
use crate::engine::lock;
use crate::eu::{Image, ImageState, ImageUse, Sampler, Surface};

/// The surfaces and samplers that one walker can reach.
pub(super) struct Bindings<'a> {
    run: &'a Run<'a>,
    launch: &'a Launch,
    written: Mutex<Vec<Range<u64>>>,
}

impl<'a> Bindings<'a> {
    pub fn new(run: &'a Run<'a>, launch: &'a Launch) -> Self {
        Self { run, launch, written: Mutex::default() }
    }

    pub fn surface(&self, index: u8) -> Result<Surface, String> {
        Ok(self.run.surface(self.launch.descriptor.binding_table, index)?)
    }

    /// The addresses of the images that the walker wrote.
    pub fn into_written(self) -> Vec<Range<u64>> {
        std::mem::take(&mut lock(&self.written))
    }
}

impl ImageState for Bindings<'_> {
    fn image(&self, index: u8, usage: ImageUse) -> Result<Option<Image>, String> {
        let state = self.run.surface_state(self.launch.descriptor.binding_table, index)?;
        if state.surface_type == SurfaceState::TYPE_NULL {
            return Ok(None);
        }
        let image = self.run.image_of(&state)?;
        self.run.check_use(&image, &state, usage)?;
        let mut reached = image.layout;
        if let ImageUse::BlockWrite = usage {
            // The width counts dwords.
            reached.size[0] = (4 * reached.size[0]).min(reached.row_pitch).div_ceil(reached.format.bytes());
        }
        let addresses = image.address..image.address + used_bytes(&reached);
        match usage {
            ImageUse::Sample => self.run.require_visible_to_sampler(&addresses, &self.launch.unseen_images)?,
            ImageUse::TypedWrite | ImageUse::BlockWrite => lock(&self.written).push(addresses),
            ImageUse::TypedRead | ImageUse::BlockRead => {}
        }
        Ok(Some(image))
    }

    fn sampler(&self, offset: u32) -> Result<Sampler, String> {
        Ok(self.run.sampler(offset)?)
    }

    fn allow_cache_flush(&self) -> Result<(), String> {
        let rule = "a kernel that flushes the sampler's cache needs bit 27 of L3SQCREG4";
        Ok(self.run.advise(self.run.has_image_fences(), rule)?)
    }
}

/// Up to the end of the last texel. Another object may follow at once.
fn used_bytes(layout: &ImageLayout) -> u64 {
    layout.offset(layout.size.map(|size| size - 1)) + u64::from(layout.format.bytes())
}

impl Run<'_> {
    fn image_of(&self, state: &SurfaceState) -> Result<Image, Halt> {
        let layout = ImageLayout::of(self.generation, state).map_err(Halt::fault)?;
        if layout.shape == Shape::Buffer {
            self.check_buffer(state)?;
            self.require(layout.row_pitch <= 2048, "a buffer's elements are at most 2048 bytes apart")?;
        } else {
            self.check_size(&layout, state)?;
            self.check_tiling(&layout, state)?;
        }
        let mut selects = [state.select_red, state.select_green, state.select_blue, state.select_alpha];
        if self.generation < Gen75 {
            selects = SurfaceState::IDENTITY_SELECTS;
        }
        self.require(!selects.iter().any(|select| matches!(select, 2 | 3)), "a shader channel select is reserved")?;
        Ok(Image { layout, address: state.address, selects, swizzled: self.device.may_swizzle_tiles })
    }

    fn check_size(&self, layout: &ImageLayout, state: &SurfaceState) -> Result<(), Halt> {
        let [width, height, depth] = layout.size;
        if layout.shape == Shape::Volume {
            self.require(!layout.array, "a 3D surface cannot be an array")?;
            self.require(
                self.generation >= Gen9 || width.max(height) <= ImageLayout::MAX_DEPTH,
                "before Gen9, a 3D surface has at most 2048 texels on a side",
            )?;
        } else {
            self.require(layout.array || depth == 1, "only arrays and 3D surfaces have a depth")?;
        }
        self.require(layout.shape != Shape::Line || height == 1, "a 1D surface has no height")?;
        self.require(state.minimum_array_element == 0, "a minimum array element is not modelled")?;
        self.require(
            self.generation < Gen8 || state.horizontal_alignment != 0,
            "the horizontal alignment is reserved",
        )?;
        self.require(width * layout.format.bytes() <= layout.row_pitch, "a row is longer than the pitch")?;
        self.require(depth == 1 || height <= layout.slice_rows, "the slices overlap")?;
        self.advise(used_bytes(layout) <= ImageLayout::MAX_BYTES, "an image has at most 2 GiB")
    }

    fn check_tiling(&self, layout: &ImageLayout, state: &SurfaceState) -> Result<(), Halt> {
        let tiling = layout.tiling;
        if tiling == Tiling::Linear {
            return Ok(());
        }
        self.require(state.address.is_multiple_of(Tiling::TILE_BYTES), "a tiled surface must be aligned to a page")?;
        self.require(layout.row_pitch.is_multiple_of(tiling.tile_width()), "the pitch must be a multiple of a tile's")?;
        if self.generation >= Gen9 {
            self.require(layout.shape != Shape::Line, "from Gen9, a 1D surface must be linear")?;
            self.require(tiling != Tiling::X || layout.shape == Shape::Plane, "only a 2D surface can be X-tiled")?;
            self.require(
                layout.shape != Shape::Volume
                    || layout.size[2] == 1
                    || layout.slice_rows.is_multiple_of(tiling.tile_height()),
                "from Gen9, the slices of a tiled 3D surface must start on rows of tiles",
            )?;
        }
        Ok(())
    }

    fn check_use(&self, image: &Image, state: &SurfaceState, usage: ImageUse) -> Result<(), Halt> {
        let layout = &image.layout;
        let (format, bytes) = (layout.format, layout.format.bytes());
        let aligned = image.address.is_multiple_of(bytes.into());
        let (possible, verb) = match usage {
            ImageUse::Sample => {
                return self
                    .advise(layout.shape != Shape::Buffer || aligned, "a buffer must be aligned to its elements");
            }
            ImageUse::BlockRead | ImageUse::BlockWrite => {
                return self.require(layout.shape == Shape::Plane && !layout.array, "a media block needs a 2D surface");
            }
            ImageUse::TypedRead => (format.can_typed_read(self.device), "read"),
            ImageUse::TypedWrite => (format.can_typed_write(), "write"),
        };
        self.require(possible, &format!("typed messages cannot {verb} {format} on this device"))?;
        self.require(
            aligned && layout.row_pitch.is_multiple_of(bytes),
            "typed messages need an address and a pitch that are multiples of a texel",
        )?;
        self.require(
            layout.shape == Shape::Buffer || state.view_extent == state.depth,
            "typed messages need a view extent that equals the depth",
        )
    }

    fn sampler(&self, offset: u32) -> Result<Sampler, Halt> {
        let state: SamplerState = self.dynamic_state(offset)?;
        let filter = Filter::from_code(state.mag_filter).ok_or_else(|| Halt::fault("the filter is not modelled"))?;
        let rounds = [state.round_u_mag, state.round_v_mag, state.round_r_mag];
        self.require(
            state.min_filter == state.mag_filter && rounds == [state.round_u_min, state.round_v_min, state.round_r_min],
            "a sampler that treats minifying and magnifying differently is not modelled",
        )?;
        self.require(state.mip_filter != 2 && state.lod_preclamp_mode & 1 == 0, "a mode for levels is reserved")?;
        let mode = |code| AddressMode::from_code(code).ok_or_else(|| Halt::fault("an address mode is not modelled"));
        let address = [mode(state.address_u)?, mode(state.address_v)?, mode(state.address_r)?];
        if state.unnormalized {
            self.require(
                address.into_iter().all(AddressMode::allows_unnormalized),
                "unnormalized coordinates must be clamped, to the edge or the border",
            )?;
            self.advise(
                state.mip_filter | state.min_lod | state.max_lod == 0,
                "unnormalized coordinates need a sampler for one level",
            )?;
        }
        // Mesa leaves the pointer unset where no mode needs it.
        let border: BorderColor = match address.contains(&AddressMode::Border) {
            true => {
                self.require_border_colors()?;
                self.dynamic_state(state.border_color).map_err(|halt| halt.within(|| "its border colour".into()))?
            }
            false => BorderColor::default(),
        };
        let border = [border.red, border.green, border.blue, border.alpha];
        Ok(Sampler { filter, address, rounds, normalized: !state.unnormalized, border })
    }

    fn dynamic_state<L: Layout>(&self, offset: u32) -> Result<L, Halt> {
        let address = self.heap_address(Heap::Dynamic, offset.into(), 4 * L::dwords(self.generation) as u64)?;
        self.read_state(address)
    }
}
