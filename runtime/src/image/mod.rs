//! Images: a buffer, and how texels lie in it. docs/images.md gives the overview.

mod format;
mod maps;
mod sharing;
mod transfer;

pub use format::{ChannelType, Format, Order};
pub use maps::ImageMap;
pub use sharing::Placement;
pub use transfer::{TexelSide, TexelTransfer};

use crate::{Buffer, Context, Device, Error, HostMemory, Layout, Limits, Place, Region, Result};
use cruller_abi::{ImageAccess, ImageProperty, ImageType};
use cruller_isa as isa;
use cruller_isa::commands::SurfaceState;
use cruller_isa::image::{ChannelOrder, ImageLayout, Number, Shape, SurfaceFormat, Tiling};
use cruller_kernel_builtins::texels::Tiles;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex};

/// An image stays linear if tiles would take more than twice its size and this much.
const PADDING_ALLOWANCE: u64 = 1 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ImageDescription {
    pub ty: ImageType,
    pub format: Format,
    /// The width, the height, and the depth or array size. Those that the type lacks are 1.
    pub size: [usize; 3],
}

impl ImageDescription {
    /// Of the rows of a 2D image in a buffer, and of the buffer's start, in texels.
    pub const ALIGNMENT: usize = 4;
    pub const MAX_ROW_PITCH: usize = ImageLayout::MAX_ROW_PITCH as usize;

    /// The largest size of a type. A buffer image is also limited by the size of buffers.
    pub fn max_size(ty: ImageType) -> [usize; 3] {
        let (width, depth) = (ImageLayout::MAX_WIDTH as usize, ImageLayout::MAX_DEPTH as usize);
        match ty {
            ImageType::Image1dBuffer => [ImageLayout::MAX_BUFFER_TEXELS as usize, 1, 1],
            ImageType::Image3d => [depth; 3],
            _ => [width, if ty.has_rows() { width } else { 1 }, if ty.is_array() { depth } else { 1 }],
        }
    }

    /// The size along the axes of the API's origins and regions, of which a 1D array's index is the second.
    pub fn extent(&self) -> [usize; 3] {
        let [width, height, slices] = self.size;
        if self.ty == ImageType::Image1dArray { [width, slices, 1] } else { [width, height, slices] }
    }

    /// A region of texels, with its width in bytes.
    pub fn in_bytes(&self, [width, height, depth]: Region) -> Region {
        [width * self.format.texel_bytes(), height, depth]
    }

    /// Lines are planes of one row, since only planes and volumes take unnormalised coordinates.
    fn layout(&self, hardware: isa::Device, tiling: Tiling) -> ImageLayout {
        let shape = match self.ty {
            ImageType::Image1dBuffer => Shape::Buffer,
            ImageType::Image3d => Shape::Volume,
            _ => Shape::Plane,
        };
        let format = self.format.surface(ImageAccess::ReadOnly).expect("the format is supported");
        let size = self.size.map(|size| size as u32);
        ImageLayout::new(hardware.generation, shape, self.ty.is_array(), format, size, tiling)
    }

    /// Tiles keep neighbouring rows in one cache line, which is what the sampler wants.
    fn best_layout(&self, device: &Device, may_tile: bool) -> ImageLayout {
        let needed = self.in_bytes(self.size).iter().product::<usize>() as u64;
        let fits = |layout: &ImageLayout| layout.bytes() <= (2 * needed + PADDING_ALLOWANCE).min(max_bytes(device));
        let [tiled, linear] = [Tiling::Y, Tiling::Linear].map(|tiling| self.layout(device.hardware, tiling));
        if may_tile && self.ty.has_rows() && device.tiles(Tiling::Y).is_some() && fits(&tiled) {
            tiled
        } else if fits(&linear) {
            linear
        } else {
            let row_pitch = self.size[0].next_multiple_of(Self::ALIGNMENT) * self.format.texel_bytes();
            ImageLayout { row_pitch: row_pitch as u32, ..linear }
        }
    }
}

/// The copy kernels reach an image through a raw surface.
fn max_bytes(device: &Device) -> u64 {
    device.hardware.max_raw_surface.min(ImageLayout::MAX_BYTES)
}

pub struct Image {
    pub description: ImageDescription,
    storage: Arc<Buffer>,
    layout: ImageLayout,
    tiles: Tiles,
    /// Host memory that the GPU does not use in place, and where texels lie in it. Maps copy to and from it.
    shadowed: Option<(HostMemory, Layout)>,
    maps: Mutex<Vec<maps::Record>>,
    /// Set while another API has the image, and commands must not use it. Views share it.
    is_elsewhere: Arc<AtomicBool>,
}

impl Image {
    /// An image that the host is likely to map is linear, so that maps need no copy.
    pub fn new(
        context: &Context,
        description: ImageDescription,
        is_for_maps: bool,
        contents: Option<(HostMemory, Layout)>,
    ) -> Result<Self> {
        let layout = description.best_layout(&context.device, !is_for_maps);
        if layout.bytes() > max_bytes(&context.device) {
            return Err(Error::Allocation { bytes: layout.bytes(), source: std::io::ErrorKind::FileTooLarge.into() });
        }
        let storage = Buffer::new(context, layout.bytes() as usize, None)?;
        let tiles = context.device.tiles(layout.tiling).expect("the layout has a tiling that the device knows");
        let image = Self::of(description, storage, layout, tiles);
        if let Some((host, layout)) = contents {
            let region = description.in_bytes(description.extent());
            TexelTransfer::copy(TexelSide::linear(Place::Host(host), layout), image.side([0; 3]), region).run();
        }
        Ok(image)
    }

    /// An image whose contents are the application's memory: in place if possible, otherwise whenever it is mapped.
    pub fn using(context: &Context, description: ImageDescription, host: HostMemory, layout: Layout) -> Result<Self> {
        let view = host.view();
        let has_usable_rows = layout.row_pitch <= ImageDescription::MAX_ROW_PITCH
            && layout.row_pitch.is_multiple_of(ImageDescription::ALIGNMENT * description.format.texel_bytes());
        let has_own_lines = (view.as_ptr().addr() | view.len()).is_multiple_of(Limits::CACHE_LINE_BYTES);
        let fits = view.len() as u64 <= max_bytes(&context.device);
        if !description.ty.has_slices() && has_usable_rows && has_own_lines && fits {
            return Ok(Self::over(&context.device, description, Buffer::using(context, host)?, layout.row_pitch));
        }
        let shadowed = Some((host, layout));
        Ok(Self { shadowed: shadowed.clone(), ..Self::new(context, description, false, shadowed)? })
    }

    /// An image without slices whose rows lie in `storage`.
    pub fn over(device: &Device, description: ImageDescription, storage: Arc<Buffer>, row_pitch: usize) -> Self {
        let mut layout = description.layout(device.hardware, Tiling::Linear);
        if layout.shape != Shape::Buffer {
            layout.row_pitch = row_pitch as u32;
        }
        let shadowed =
            storage.shadowed.clone().map(|(host, offset)| (host, Layout { offset, row_pitch, slice_pitch: 0 }));
        Self { shadowed, ..Self::of(description, storage, layout, Tiles::None) }
    }

    fn of(description: ImageDescription, storage: Arc<Buffer>, layout: ImageLayout, tiles: Tiles) -> Self {
        let (shadowed, maps, is_elsewhere) = Default::default();
        Self { description, storage, layout, tiles, shadowed, maps, is_elsewhere }
    }

    /// The same texels, with another order of channels.
    pub fn viewed_as(&self, format: Format) -> Self {
        Self {
            description: ImageDescription { format, ..self.description },
            storage: self.storage.sub_buffer(0..self.storage.size()),
            shadowed: self.shadowed.clone(),
            maps: Mutex::default(),
            is_elsewhere: self.is_elsewhere.clone(),
            ..*self
        }
    }

    pub fn storage(&self) -> &Arc<Buffer> {
        &self.storage
    }

    /// The application's memory, for an image that was made to use it.
    pub fn host_address(&self) -> *mut u8 {
        match &self.shadowed {
            Some((host, layout)) => host.view().as_ptr().wrapping_add(layout.offset),
            None => self.storage.host_address(),
        }
    }

    /// The texels from `origin` on, as a side of a transfer.
    pub fn side(&self, origin: [usize; 3]) -> TexelSide {
        let (row_pitch, slice_pitch) = (self.layout.row_pitch as usize, self.layout.slice_pitch() as usize);
        let row_pitch = match self.description.ty {
            ImageType::Image1dArray => slice_pitch,
            ImageType::Image1dBuffer => self.description.in_bytes(self.description.size)[0],
            _ => row_pitch,
        };
        let layout = self.moved_to(origin, Layout { offset: 0, row_pitch, slice_pitch });
        TexelSide { place: Place::Buffer(self.storage.clone()), layout, tiles: self.tiles }
    }

    fn moved_to(&self, origin: [usize; 3], layout: Layout) -> Layout {
        let [x, y, z] = self.description.in_bytes(origin);
        Layout { offset: layout.row_start(y, z) + x, ..layout }
    }

    pub fn fill(&self, color: [u32; 4], origin: [usize; 3], region: Region) -> TexelTransfer {
        TexelTransfer::fill(self.description.format.texel(color), self.side(origin), self.description.in_bytes(region))
    }

    pub(crate) fn property(&self, property: ImageProperty) -> u32 {
        match property {
            ImageProperty::Width => self.layout.size[0],
            ImageProperty::Height => self.layout.size[1],
            ImageProperty::Slices => self.layout.size[2],
            ImageProperty::ChannelOrder => self.description.format.order as u32,
            ImageProperty::ChannelType => self.description.format.channel_type as u32,
            ImageProperty::RowPitch => self.layout.row_pitch,
            ImageProperty::SliceRows => self.layout.slice_rows,
            ImageProperty::Tiling => self.tiles as u32,
        }
    }

    /// `None` where kernels take the image as raw bytes; libocl/cl/image_routines.cl says why.
    pub(crate) fn surface_state(
        &self,
        hardware: isa::Device,
        access: ImageAccess,
        counts_dwords: bool,
        address: u64,
        mocs: u32,
    ) -> Option<SurfaceState> {
        if access == ImageAccess::ReadWrite && !hardware.has_sampler_cache_flush {
            return None;
        }
        let format = self.description.format.surface(access).expect("the argument was checked when it was set");
        let layout = ImageLayout { format, ..self.layout };
        let layout = if counts_dwords { in_dwords(layout) } else { layout };
        let mut state = layout.surface_state(hardware.generation, address, mocs);
        if self.description.format.order == Order::Ra {
            (state.select_alpha, state.select_green) = (state.select_green, 0);
        }
        Some(state)
    }
}

/// For media block messages. They use the format only to repeat the texels of an edge, which are at most dwords.
fn in_dwords(mut layout: ImageLayout) -> ImageLayout {
    layout.size[0] = (layout.size[0] * layout.format.bytes()).div_ceil(4).min(ImageLayout::MAX_WIDTH);
    if layout.format.bytes() > 4 {
        layout.format = SurfaceFormat::find(ChannelOrder::R, 32, Number::Uint).expect("every device has it");
    }
    layout
}
