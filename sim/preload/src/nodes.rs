//! The render nodes that the process sees, from `renderD128` on.

use std::error::Error;
use std::ffi::{c_int, c_void};
use std::fs::File;
use std::io::{self, Seek, SeekFrom, Write};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, AsRawFd, IntoRawFd};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::{env, panic};

use cruller_drm::{Errno, Node as _};
use cruller_sim::{Model, Options, Stranger};

/// Made by the first open, shared by all, and never dropped.
static NODES: OnceLock<Vec<Node>> = OnceLock::new();

pub struct Node {
    occupant: Occupant,
    /// Drivers duplicate their descriptor, so it is known by its file and not by its number.
    file: Option<FileId>,
    /// Each open of a model. A descriptor's position in the file, which its duplicates share, is its index here.
    opens: Mutex<Vec<Arc<Model>>>,
}

enum Occupant {
    Model(Box<Model>),
    Stranger(Stranger),
    /// The user may not open it.
    Denied,
}

type FileId = (libc::dev_t, libc::ino_t);

impl Occupant {
    /// `skl`, `amdgpu:0x73bf` or `denied`.
    fn parse(text: &str) -> Result<Self, Box<dyn Error>> {
        Ok(match text.split_once(":0x") {
            _ if text == "denied" => Self::Denied,
            Some((driver, id)) => Self::Stranger(Stranger::new(driver, u16::from_str_radix(id, 16)?)?),
            None => Self::Model(Box::new(Model::new(text.parse()?, Options::from_env()?)?)),
        })
    }

    fn descriptor(&self) -> Option<c_int> {
        match self {
            Self::Model(model) => Some(model.as_fd().as_raw_fd()),
            Self::Stranger(stranger) => Some(stranger.as_fd().as_raw_fd()),
            Self::Denied => None,
        }
    }
}

impl Node {
    pub fn all() -> &'static [Self] {
        let start = || -> Result<Vec<Self>, Box<dyn Error>> {
            let node = |occupant: Occupant| Self {
                file: occupant.descriptor().and_then(file_id),
                occupant,
                opens: Mutex::default(),
            };
            let list = env::var(Options::PRELOAD_DEVICE_VARIABLE)?;
            list.split_terminator(',').map(|text| Occupant::parse(text).map(node)).collect()
        };
        let report = |error: Box<dyn Error>| {
            let _ = writeln!(io::stderr(), "cruller: cannot start the model: {error}");
            Vec::new()
        };
        NODES.get_or_init(|| panic::catch_unwind(|| start().unwrap_or_else(report)).unwrap_or_default())
    }

    /// Returns a descriptor that is closed on `exec`.
    pub fn open(&self) -> io::Result<c_int> {
        let original = self.occupant.descriptor().ok_or(Errno::ACCESS)?;
        let mut file = File::options().read(true).write(true).open(format!("/proc/self/fd/{original}"))?;
        if let Some(model) = self.model() {
            let mut opens = self.opens.lock().unwrap_or_else(PoisonError::into_inner);
            file.seek(SeekFrom::Start(opens.len() as u64))?;
            opens.push(Arc::new(model.open_again()));
        }
        Ok(file.into_raw_fd())
    }

    /// # Safety
    /// As for [`cruller_drm::Node::ioctl`].
    pub unsafe fn ioctl(&self, descriptor: c_int, request: u32, argument: *mut c_void) -> Result<(), Errno> {
        // SAFETY: the caller vouches for the request and its argument, and `lseek` takes any number.
        unsafe {
            if let Occupant::Stranger(stranger) = &self.occupant {
                return stranger.ioctl(request, argument);
            }
            let index = libc::lseek(descriptor, 0, libc::SEEK_CUR) as usize;
            let model = self.opens.lock().unwrap_or_else(PoisonError::into_inner).get(index).cloned();
            model.ok_or(Errno::BADF)?.ioctl(request, argument)
        }
    }

    pub fn behind(descriptor: c_int) -> Option<&'static Self> {
        let (nodes, file) = (NODES.get()?, file_id(descriptor)?);
        nodes.iter().find(|node| node.file == Some(file))
    }

    pub fn model(&self) -> Option<&Model> {
        if let Occupant::Model(model) = &self.occupant { Some(model) } else { None }
    }
}

fn file_id(descriptor: c_int) -> Option<FileId> {
    let mut status = MaybeUninit::<libc::stat>::uninit();
    // SAFETY: `fstat` takes any number, and fills `status` if it returns 0.
    let status = unsafe { (libc::fstat(descriptor, status.as_mut_ptr()) == 0).then(|| status.assume_init()) }?;
    Some((status.st_dev, status.st_ino))
}
