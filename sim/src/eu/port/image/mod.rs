//! Messages on images: the sampler's, and the data port's typed and media block ones.

mod codec;
mod filter;
mod footprint;
mod media_block;
mod sampler;
mod texels;
mod typed;

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::atomic::{Ordering, fence};

use cruller_isa::message::ImageMessage;

pub use self::footprint::TexelFootprint;
use self::texels::Texels;
use super::{Bus, Transfer};
use crate::eu::channels::Channels;
use crate::eu::group::Group;
use crate::eu::junk;
use crate::eu::thread::Thread;
use crate::eu::violation::{Outcome, Violation};
use crate::eu::walker::{ImageState, ImageUse, Sampler};

/// The images and samplers of one walker, resolved by each host thread as they are used.
pub struct Images<'a> {
    state: &'a dyn ImageState,
    bus: Bus<'a>,
    images: Resolved<(u8, ImageUse), Option<Rc<Texels<'a>>>>,
    samplers: Resolved<u32, Sampler>,
}

/// A kernel uses few images, so a list is the fastest map.
struct Resolved<K, V>(RefCell<Vec<(K, V)>>);

impl<K: Copy + PartialEq, V: Clone> Resolved<K, V> {
    fn get(&self, key: K, resolve: impl FnOnce() -> Outcome<V>) -> Outcome<V> {
        if let Some((_, value)) = self.0.borrow().iter().find(|entry| entry.0 == key) {
            return Ok(value.clone());
        }
        let value = resolve()?;
        self.0.borrow_mut().push((key, value.clone()));
        Ok(value)
    }
}

impl<'a> Images<'a> {
    pub fn new(state: &'a dyn ImageState, bus: Bus<'a>) -> Self {
        Self { state, bus, images: Resolved(RefCell::default()), samplers: Resolved(RefCell::default()) }
    }

    /// `None` for a null surface.
    fn image(&self, index: u8, usage: ImageUse) -> Outcome<Option<Rc<Texels<'a>>>> {
        self.images.get((index, usage), || {
            let image = self.state.image(index, usage);
            let image = image.map_err(|why| Violation::new(format_args!("binding table entry {index}: {why}")))?;
            Ok(image.map(|image| Rc::new(Texels::new(image, self.bus))))
        })
    }

    fn sampler(&self, offset: u32) -> Outcome<Sampler> {
        self.samplers.get(offset, || {
            self.state.sampler(offset).map_err(|why| Violation::new(format_args!("sampler at {offset:#x}: {why}")))
        })
    }
}

pub fn execute(
    message: ImageMessage,
    transfer: &Transfer,
    channels: &Channels,
    enabled: u32,
    thread: &mut Thread,
    group: &Group,
) -> Outcome {
    let registers = &mut thread.registers;
    let send = Delivery { transfer, channels, enabled, group };
    match message {
        ImageMessage::Sample { op, surface, sampler, lanes, parameters, channels, half, header } => {
            let request = sampler::Request { op, surface, sampler, lanes, parameters, channels, half, header };
            sampler::execute(request, &send, registers)
        }
        ImageMessage::Typed { access, surface, coordinates, channels, high_slots, header } => {
            let request = typed::Request { access, surface, coordinates, channels, high_slots, header };
            typed::execute(request, &send, registers)
        }
        ImageMessage::MediaBlock { access, surface, registers: count } => {
            media_block::execute(access, surface, count, &send, registers)
        }
        ImageMessage::FlushSamplerCache | ImageMessage::RenderFence { .. } => {
            if message == ImageMessage::FlushSamplerCache {
                group.images.state.allow_cache_flush().map_err(Violation::new)?;
            }
            fence(Ordering::SeqCst);
            if transfer.message.lengths().response != 0 {
                junk::fill(registers.array_mut::<32>(transfer.response), thread.clock);
            }
            Ok(())
        }
    }
}

/// A send that is being executed.
struct Delivery<'a, 'g> {
    transfer: &'a Transfer,
    channels: &'a Channels,
    enabled: u32,
    group: &'a Group<'g>,
}
