//! Which variable or argument an access is meant for, and where that lies.

use cruller_isa::message::Space;
use cruller_notes::{Area, Extent, Object, Role, WalkerNotes};

/// What a message addresses.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Memory {
    Local,
    /// Addresses count from the work-item's own first byte.
    Private,
    /// They count from the start of this region.
    Surface(usize),
    /// A slot that holds nothing, as that of a null pointer.
    Unbound,
    Flat,
}

impl Memory {
    pub fn of(space: Space, notes: &WalkerNotes) -> Self {
        match space {
            Space::SLM => Self::Local,
            Space::A64 { .. } => Self::Flat,
            Space::Surface(slot) if slot == notes.private_slot => Self::Private,
            Space::Surface(slot) | Space::Constant(slot) => {
                notes.regions.iter().position(|region| region.slot == Some(slot)).map_or(Self::Unbound, Self::Surface)
            }
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Holder {
    Variable(u32),
    Argument(u16),
    Region(usize),
}

impl Holder {
    pub fn describe(self, notes: &WalkerNotes) -> String {
        match self {
            Self::Variable(index) => {
                let variable = &notes.kernel.variables[index as usize];
                let area = match variable.area {
                    Area::Program => "program-scope",
                    Area::Local => "local",
                    Area::Private => "private",
                };
                match &variable.name[..] {
                    "" => format!("an unnamed {area} variable"),
                    name => format!("{area} '{name}'"),
                }
            }
            Self::Argument(index) => format!("argument {index} '{}'", notes.arguments[usize::from(index)].name),
            Self::Region(index) => match notes.regions[index].role {
                Role::Buffer(arg) | Role::Image(arg) | Role::Pipe(arg) => Self::Argument(arg).describe(notes),
                Role::Printf => "the buffer of printf".to_owned(),
                Role::ProgramData => "the program's variables".to_owned(),
                Role::Shared => "a block of shared memory".to_owned(),
            },
        }
    }
}

/// The addresses of a holder in some memory.
#[derive(Clone, Copy)]
pub struct Bounds {
    pub holder: Holder,
    pub start: i64,
    pub bytes: i64,
    /// For global memory, the region and the address at which that starts.
    pub region: Option<(usize, i64)>,
}

impl Bounds {
    #[inline]
    pub fn hold(&self, address: i64, bytes: u32) -> bool {
        address >= self.start && address.saturating_add(bytes.into()) <= self.start + self.bytes
    }

    /// Those of the object that the compiler traced an access to, or else of its surface.
    pub fn intended(object: Option<Object>, memory: Memory, notes: &WalkerNotes) -> Option<Self> {
        let traced = object.and_then(|object| match object {
            Object::Variable(index) => Self::of_variable(index, memory, notes),
            Object::Argument(index) => Self::of_argument(index, memory, notes),
        });
        let Memory::Surface(region) = memory else { return traced };
        traced.or(Self::of_region(region, memory, notes))
    }

    /// For a pointer of unknown origin: the holder in which it lies, or else the nearest.
    pub fn nearest(address: i64, bytes: u32, memory: Memory, notes: &WalkerNotes) -> Option<Self> {
        let variables = (0..notes.kernel.variables.len() as u32).filter(|_| memory != Memory::Flat);
        let variables = variables.filter_map(|index| Self::of_variable(index, memory, notes));
        let arguments = (0..notes.arguments.len() as u16).filter_map(|index| Self::of_argument(index, memory, notes));
        let regions = (0..notes.regions.len()).filter_map(|index| Self::of_region(index, memory, notes));
        let distance = |it: &Self| it.start.abs_diff(address).min((it.start + it.bytes).abs_diff(address));
        variables.chain(arguments).chain(regions).min_by_key(|it| (!it.hold(address, bytes), distance(it)))
    }

    fn of_region(index: usize, memory: Memory, notes: &WalkerNotes) -> Option<Self> {
        let region = &notes.regions[index];
        let start = match memory {
            Memory::Surface(own) if own == index => 0,
            Memory::Flat if region.bytes == 0 => 0,
            Memory::Flat => region.address? as i64,
            _ => return None,
        };
        Some(Self { holder: Holder::Region(index), start, bytes: region.bytes as i64, region: Some((index, start)) })
    }

    fn of_argument(index: u16, memory: Memory, notes: &WalkerNotes) -> Option<Self> {
        let holder = Holder::Argument(index);
        match (notes.arguments.get(usize::from(index))?.extent, memory) {
            (Extent::Local { offset, bytes }, Memory::Local) => {
                Some(Self { holder, start: offset.into(), bytes: bytes.into(), region: None })
            }
            // On Gen7, a pointer to before its buffer names the slot below, and one buffer has one slot for all its arguments.
            (Extent::Region(region), Memory::Surface(_) | Memory::Unbound) => {
                Some(Self { holder, ..Self::of_region(region, Memory::Surface(region), notes)? })
            }
            (Extent::Region(region), _) => Some(Self { holder, ..Self::of_region(region, memory, notes)? }),
            _ => None,
        }
    }

    fn of_variable(index: u32, memory: Memory, notes: &WalkerNotes) -> Option<Self> {
        let variable = notes.kernel.variables.get(index as usize)?;
        let (base, region) = match (variable.area, memory) {
            (Area::Local, Memory::Local) | (Area::Private, Memory::Private) => (0, None),
            (Area::Program, _) => {
                let data = notes.regions.iter().position(|region| region.role == Role::ProgramData)?;
                Self::of_region(data, memory, notes).map(|data| (data.start, data.region))?
            }
            _ => return None,
        };
        let start = base + i64::from(variable.offset);
        Some(Self { holder: Holder::Variable(index), start, bytes: variable.bytes.into(), region })
    }
}
