//! What the compiler knows of a kernel and its machine code does not say.

use serde::{Deserialize, Serialize};
use std::fmt;

/// Every instruction starts at a multiple of this.
pub const CODE_UNIT: usize = 8;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct KernelNotes {
    pub lines: Vec<Line>,
    pub sites: Sites,
    pub variables: Vec<Variable>,
    /// For each [`CODE_UNIT`] of the machine code.
    pub marks: Vec<Mark>,
    /// The private variables of a work-item. Spill slots follow them.
    pub private_bytes: u32,
    /// Faults that the optimiser takes out of the machine code.
    pub flaws: Vec<Flaw>,
    /// Private arrays that have variable indices in the source, and no memory in the machine code.
    pub arrays_in_registers: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Line {
    pub file: String,
    pub number: u32,
    /// Empty unless it is of the program's own source.
    pub text: String,
}

impl fmt::Display for Line {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.number)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct SiteId(u32);

impl SiteId {
    pub const NONE: Self = Self(0);
    /// The compiler's own moves, swaps, spills and locks.
    pub const INTERNAL: Self = Self(1);

    /// Itself, unless it is [`Self::NONE`].
    pub fn or(self, other: Self) -> Self {
        if self == Self::NONE { other } else { self }
    }
}

/// Where an instruction comes from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Site {
    /// An index into [`KernelNotes::lines`].
    pub line: Option<u32>,
    /// What an access is meant to stay in.
    pub object: Option<Object>,
    pub is_volatile: bool,
    /// It stores a struct or a vector of three, in which some bytes need no value.
    pub copies_padding: bool,
    /// It reads an image in a way that is undefined outside it.
    pub stays_inside: bool,
    /// It is a load that the optimiser may have taken out of its branch or loop, so lanes make it that drop its value.
    pub may_be_speculated: bool,
    /// The optimiser has dropped the access's own line, and `line` is that of one near it.
    pub lost_its_line: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Object {
    Argument(u16),
    /// An index into [`KernelNotes::variables`].
    Variable(u32),
}

/// An access that was merged from several has a site for each, from some byte on.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sites(Vec<Vec<(u32, Site)>>);

impl Default for Sites {
    fn default() -> Self {
        Self(vec![vec![(0, Site::default())]; SiteId::INTERNAL.0 as usize + 1])
    }
}

impl Sites {
    pub fn add(&mut self, site: Site) -> SiteId {
        self.add_parts(vec![(0, site)])
    }

    fn add_parts(&mut self, parts: Vec<(u32, Site)>) -> SiteId {
        self.0.push(parts);
        SiteId(self.0.len() as u32 - 1)
    }

    /// Takes each member with its first byte, in the order of those.
    pub fn merge(&mut self, members: impl Iterator<Item = (u32, SiteId)>) -> SiteId {
        let parts =
            members.flat_map(|(start, id)| self.0[id.0 as usize].iter().map(move |&(at, site)| (start + at, site)));
        self.add_parts(parts.collect())
    }

    /// The site of some bytes of an access.
    pub fn cut(&mut self, id: SiteId, bytes: std::ops::Range<u32>) -> SiteId {
        let [_, later @ ..] = &self.0[id.0 as usize][..] else { return id };
        if later.is_empty() {
            return id;
        }
        let later = later.iter().filter(|(at, _)| (bytes.start + 1..bytes.end).contains(at));
        let later = later.map(|&(at, site)| (at - bytes.start, site));
        self.add_parts([(0, self.at(id, bytes.start))].into_iter().chain(later).collect())
    }

    pub fn is_merged(&self, id: SiteId) -> bool {
        self.0[id.0 as usize].len() > 1
    }

    #[inline]
    pub fn at(&self, id: SiteId, byte: u32) -> Site {
        self.0[id.0 as usize].iter().rfind(|part| part.0 <= byte).expect("a part starts at 0").1
    }
}

/// What is noted of one machine instruction.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Mark {
    pub site: SiteId,
    /// A fence that needs no instruction comes just before it, or just after.
    pub follows_fence: bool,
    pub precedes_fence: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Area {
    Program,
    Local,
    Private,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Variable {
    /// Empty for the compiler's own.
    pub name: String,
    pub area: Area,
    pub offset: u32,
    pub bytes: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Flaw {
    pub line: u32,
    pub kind: FlawKind,
    pub detail: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum FlawKind {
    Uninitialised,
    ReadOutside,
    WriteOutside,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_byte_keeps_its_line_through_merges_and_cuts() {
        let mut sites = Sites::default();
        let [a, b, c] = [1, 2, 3].map(|line| sites.add(Site { line: Some(line), ..Site::default() }));
        let inner = sites.merge([(0, b), (2, c)].into_iter());
        let whole = sites.merge([(0, a), (4, inner)].into_iter());
        let (tail, head) = (sites.cut(whole, 5..8), sites.cut(whole, 0..4));
        let line = |id, byte| sites.at(id, byte).line.unwrap();
        assert_eq!([0, 3, 4, 6].map(|byte| line(whole, byte)), [1, 1, 2, 3]);
        assert_eq!([0, 1].map(|byte| line(tail, byte)), [2, 3]);
        assert!(!sites.is_merged(head));
    }
}
