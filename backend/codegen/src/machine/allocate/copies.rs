//! Turns copies that happen all at once into a sequence.

use crate::machine::inst::{Inst, Location, Op};
use rustc_hash::FxHashMap;

/// Each pair is a source and a destination, and the destinations differ. A cycle among registers is resolved by swaps,
/// and one that touches memory through the slot `spare`.
pub fn sequence(copies: &[(Location, Location)], spare: u32, out: &mut Vec<Inst>) {
    let copies = copies.iter().copied().filter(|(from, to)| from != to);
    let mut sources: FxHashMap<Location, Location> = copies.clone().map(|(from, to)| (to, from)).collect();
    let mut readers: FxHashMap<Location, u32> = FxHashMap::default();
    copies.clone().for_each(|(from, _)| *readers.entry(from).or_default() += 1);

    for (_, mut to) in copies.clone() {
        while readers.get(&to).is_none_or(|&count| count == 0)
            && let Some(from) = sources.remove(&to)
        {
            out.push(Inst::copying(Op::Move { from, to }));
            readers.entry(from).and_modify(|count| *count -= 1);
            to = from;
        }
    }

    for (_, first) in copies {
        let mut cycle = vec![first];
        while let Some(from) = sources.remove(&cycle[cycle.len() - 1]).filter(|&from| from != first) {
            cycle.push(from);
        }
        if let Some(slot) = cycle.iter().find(|location| location.is_memory()).filter(|_| cycle.len() > 1) {
            let spare = slot.renumbered(spare);
            cycle.insert(0, spare);
            cycle.push(spare);
            out.extend(cycle.windows(2).map(|pair| Inst::copying(Op::Move { from: pair[1], to: pair[0] })));
        } else {
            out.extend(cycle.windows(2).map(|pair| Inst::copying(Op::Swap(pair[0], pair[1]))));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_assignment_of_four_locations_is_carried_out() {
        let places = [Location::Unit(0), Location::Unit(1), Location::Unit(2), Location::Slot(0)];
        for choice in 0..5usize.pow(4) {
            let source_of = |to: usize| places.get(choice / 5usize.pow(to as u32) % 5).copied();
            let copies: Vec<_> = (0..4).filter_map(|to| Some((source_of(to)?, places[to]))).collect();
            let mut insts = Vec::new();
            sequence(&copies, 1, &mut insts);

            let mut contents: FxHashMap<_, _> = places.iter().map(|&place| (place, place)).collect();
            for inst in insts {
                match inst.op {
                    Op::Move { from, to } => _ = contents.insert(to, contents[&from]),
                    Op::Swap(a @ Location::Unit(_), b @ Location::Unit(_)) => {
                        contents.extend([(a, contents[&b]), (b, contents[&a])])
                    }
                    other => panic!("{other:?}"),
                }
            }
            for (to, place) in places.into_iter().enumerate() {
                assert_eq!(contents[&place], source_of(to).unwrap_or(place), "{copies:?}");
            }
        }
    }
}
