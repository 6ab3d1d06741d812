//! The node of a GPU that is not modelled: another vendor's, or a later one of Intel's. It only says what it is.

use std::ffi::c_void;
use std::io;
use std::os::fd::{AsFd, BorrowedFd};

use cruller_drm::Errno;
use cruller_drm::i915::{GetParam, param};

use super::pages::Pages;
use super::{Call, UserMemory, parameters, require};

pub struct Stranger {
    driver: String,
    pci_id: u16,
    file: Pages,
}

impl Stranger {
    pub fn new(driver: &str, pci_id: u16) -> io::Result<Self> {
        Ok(Self { driver: driver.to_owned(), pci_id, file: Pages::new()? })
    }

    /// # Safety
    /// As for [`cruller_drm::Node::ioctl`].
    pub unsafe fn ioctl(&self, request: u32, argument: *mut c_void) -> Result<(), Errno> {
        // SAFETY: the caller vouches for the argument and for each pointer in it, until this call returns.
        let user = &unsafe { UserMemory::of_this_call() };
        let call = Call { request, argument: argument as u64, user };
        let name_chip = |request: &mut GetParam| {
            require(request.param as u32 == param::CHIPSET_ID, Errno::INVAL)?;
            user.write::<i32>(request.value, &[self.pci_id.into()])
        };
        let answer = call.serve(|request| parameters::version(request, [&self.driver, "Not modelled"], user));
        answer.or_else(|| call.serve(name_chip).filter(|_| self.driver == "i915")).unwrap_or_else(|| {
            // Under another driver, the number would mean something else.
            eprintln!("cruller: {} on {:#06x} got the request {request:#x}", self.driver, self.pci_id);
            Err(Errno::INVAL)
        })
    }
}

impl AsFd for Stranger {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.file.as_fd()
    }
}
