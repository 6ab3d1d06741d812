//! The checks of messages to images.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use super::bounds::Holder;
use super::races::{self, Accessor, Kind, Store};
use super::report::{Spot, fault};
use super::{Checker, Moment};
use crate::eu::lanes::each_lane;
use crate::eu::port::{Send, TexelFootprint, Transfer};

impl Checker {
    pub(super) fn image(&mut self, send: &Send, transfer: &Transfer, enabled: u32, at: &Moment) {
        let Some(footprint) = TexelFootprint::of(transfer, at.group) else { return };
        let notes = at.notes;
        let Some(region) = notes.regions.iter().position(|region| region.slot == Some(footprint.slot)) else { return };
        let (site, holder) = (notes.kernel.sites.at(at.mark.site, 0), Holder::Region(region));
        let (spot, writes) = (Spot::of(at, site.line), !footprint.channels.is_empty());
        let kind = if writes { Kind::Write } else { Kind::Read };
        let is_shared = writes || site.stays_inside && notes.regions[region].may_be_written;
        for channel in each_lane(enabled) {
            let lane = match send.channels.ignores_mask() {
                true => at.thread.lanes.active.trailing_zeros() % 32,
                false => send.channels.lane(channel),
            };
            let place = |vector: &usize| transfer.payload(vector + 4 * channel);
            let registers = &self.threads[at.index].registers;
            let is_undefined = |vectors: &[usize]| vectors.iter().any(|vector| registers.get(place(vector), 4) != 0);
            let (is_wild, is_junk) = (is_undefined(&footprint.coordinates), is_undefined(&footprint.channels));
            if is_wild || is_junk {
                let subject = if is_wild { "a coordinate in" } else { "the value stored to" };
                self.report_undefined(at, spot, lane, || format!("{subject} {}", holder.describe(notes)));
            }
            if is_wild || !(writes || site.stays_inside) {
                continue;
            }
            let mut texel = [0; 3];
            for (coordinate, vector) in texel.iter_mut().zip(&footprint.coordinates) {
                let bits = at.thread.registers.dword(place(vector));
                *coordinate = if footprint.takes_floats { f32::from_bits(bits).floor() as i32 } else { bits as i32 };
            }
            let (item, used) = (self.item(at, lane), footprint.coordinates.len());
            let name = || format!("texel {:?}", &texel[..used]).replace('[', "(").replace(']', ")");
            if texel.iter().zip(footprint.extent).any(|(&coordinate, size)| coordinate as u32 >= size) {
                self.reporter.add(notes, spot, if writes { fault::WRITE } else { fault::READ }, || {
                    let size = footprint.extent[..used].iter().map(u32::to_string).collect::<Vec<_>>().join(" x ");
                    let (item, holder) = (item.describe(notes), holder.describe(notes));
                    vec![format!("{item} {} {} of {holder}, which has {size}", kind.verb(), name())]
                });
            } else if is_shared {
                let number =
                    (0..3).rev().fold(0, |it, axis| it * u64::from(footprint.extent[axis]) + texel[axis] as u64);
                let color = footprint.channels.iter().map(|vector| at.thread.registers.dword(place(vector)));
                // Each texel stands for a dword, and each colour for a hash.
                let value = color.fold(0, |hash: u64, bits| FxBuildHasher.hash_one((hash, bits)));
                let (store, by) = (Store::Image(region), Accessor { item, spot, kind });
                let access = races::Access { store, offset: 4 * number, bytes: 4, value, by, is_in_step: false };
                self.race(at, access, holder, name);
            }
        }
    }
}
