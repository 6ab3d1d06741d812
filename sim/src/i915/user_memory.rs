//! The caller's memory, as an ioctl sees it.

use bytemuck::Pod;
use cruller_drm::Errno;

/// The right to follow the pointers of one ioctl. Only null is caught, where the kernel catches any bad pointer.
pub struct UserMemory(());

impl UserMemory {
    /// # Safety
    /// While the result lives, every pointer that the ioctl's argument leads to is valid for its documented use.
    pub unsafe fn of_this_call() -> Self {
        Self(())
    }

    pub fn read<T: Pod>(&self, address: u64, count: u32) -> Result<Vec<T>, Errno> {
        let mut values = Vec::new();
        values.try_reserve_exact(count as usize).map_err(|_| Errno::NOMEM)?;
        values.resize(count as usize, T::zeroed());
        self.read_into(address, &mut values)?;
        Ok(values)
    }

    pub fn read_into<T: Pod>(&self, address: u64, values: &mut [T]) -> Result<(), Errno> {
        let bytes: &mut [u8] = bytemuck::cast_slice_mut(values);
        if let Some(source) = pointer(address, bytes.len())? {
            // SAFETY: the ioctl's caller vouches for the range, which cannot overlap memory that we own.
            unsafe { source.copy_to_nonoverlapping(bytes.as_mut_ptr(), bytes.len()) };
        }
        Ok(())
    }

    pub fn write<T: Pod>(&self, address: u64, values: &[T]) -> Result<(), Errno> {
        let bytes: &[u8] = bytemuck::cast_slice(values);
        if let Some(target) = pointer(address, bytes.len())? {
            // SAFETY: as in `read_into`.
            unsafe { target.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) };
        }
        Ok(())
    }
}

/// `None` if there is nothing to copy.
fn pointer(address: u64, len: usize) -> Result<Option<*mut u8>, Errno> {
    match (address, len) {
        (_, 0) => Ok(None),
        (0, _) => Err(Errno::FAULT),
        _ => Ok(Some(address as *mut u8)),
    }
}
