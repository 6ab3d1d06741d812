//! Raw C arguments, turned into values that safe code can hold.
//!
//! Every `unsafe fn` here has one condition: its pointers are null, or as valid as the OpenCL specification requires of
//! the application, for as long as the specification says.

mod callbacks;
mod properties;

pub use callbacks::{ErrorFn, FreeFn, Notify, NotifyFn, StatusFn, free_callback, listener, status_callback};
pub use properties::{ContextProperties, Properties};

use crate::answer::Answer;
use crate::build::Build;
use crate::error::{Result, ensure, error};
use crate::event::Event;
use crate::image::Descriptor;
use crate::object::{Kind, Object, object};
use crate::platform::{PLATFORM, Platform};
use crate::program::Program;
use cruller_runtime::HostMemory;
use opencl_sys::*;
use std::ffi::{CStr, c_char, c_void};
use std::mem::MaybeUninit;
use std::os::fd::{BorrowedFd, FromRawFd, OwnedFd};
use std::ptr::NonNull;

pub type Handle = *mut c_void;

/// A result that the application may ask for.
pub struct Out<'a, T>(Option<&'a mut MaybeUninit<T>>);

impl<T> Out<'_, T> {
    pub unsafe fn new(pointer: *mut T) -> Self {
        // SAFETY: the module's condition.
        Self(unsafe { pointer.cast::<MaybeUninit<T>>().as_mut() })
    }

    pub fn unwanted() -> Self {
        Self(None)
    }

    pub fn is_wanted(&self) -> bool {
        self.0.is_some()
    }

    pub fn set(&mut self, value: T) {
        if let Some(place) = &mut self.0 {
            place.write(value);
        }
    }
}

/// A list to fill, and where to put the number of its items.
pub struct ListOut<'a, T = Handle> {
    list: Option<&'a mut [MaybeUninit<T>]>,
    count: Out<'a, u32>,
}

impl<T> ListOut<'_, T> {
    pub unsafe fn new(room: u32, list: *mut T, count: *mut u32) -> Self {
        // SAFETY: the module's condition.
        unsafe {
            let list = (!list.is_null()).then(|| std::slice::from_raw_parts_mut(list.cast(), room as usize));
            Self { list, count: Out::new(count) }
        }
    }

    pub fn room(&self) -> Option<usize> {
        self.list.as_ref().map(|list| list.len())
    }

    pub fn check(&self) -> Result<()> {
        ensure!(self.room() != Some(0), CL_INVALID_VALUE, "the list has no room");
        ensure!(self.list.is_some() || self.count.is_wanted(), CL_INVALID_VALUE, "both results are null");
        Ok(())
    }

    /// Takes only as many items as there is room for.
    pub fn fill(&mut self, items: impl ExactSizeIterator<Item = T>) {
        self.count.set(items.len() as u32);
        for (place, item) in self.list.iter_mut().flat_map(|list| list.iter_mut()).zip(items) {
            place.write(item);
        }
    }
}

/// The application's memory, of a size that the call's other arguments give.
pub struct HostPointer(*mut c_void);

impl HostPointer {
    pub unsafe fn new(pointer: *const c_void) -> Self {
        Self(pointer.cast_mut())
    }

    pub fn is_null(&self) -> bool {
        self.0.is_null()
    }

    pub fn address(&self) -> usize {
        self.0.addr()
    }

    /// The memory from so many bytes on, which the specification says are there.
    pub fn skipping(&self, bytes: usize) -> Self {
        Self(if self.is_null() { self.0 } else { self.0.wrapping_byte_add(bytes) })
    }

    /// `len` is the size that the specification derives from those arguments.
    pub fn spanning(self, len: usize) -> Option<HostMemory> {
        // SAFETY: the condition of `new`.
        NonNull::new(self.0.cast()).map(|start| unsafe { HostMemory::new(start, len) })
    }
}

/// A file descriptor that the application names.
#[derive(Clone, Copy)]
pub struct ForeignFd(i32);

impl ForeignFd {
    /// `None` unless it is open. The specification has the application keep it so during the call.
    pub fn new(number: impl TryInto<i32>) -> Option<Self> {
        // SAFETY: this request takes any number, and changes nothing.
        number.try_into().ok().filter(|&number| unsafe { libc::fcntl(number, libc::F_GETFD) } >= 0).map(Self)
    }

    pub fn borrow(&self) -> BorrowedFd<'_> {
        // SAFETY: `new` found it open.
        unsafe { BorrowedFd::borrow_raw(self.0) }
    }

    /// For a call that has succeeded, and to which the specification gives the descriptor.
    pub fn close(self) {
        // SAFETY: it is open, and the application no longer uses it.
        drop(unsafe { OwnedFd::from_raw_fd(self.0) });
    }
}

/// `None` for null. A length that no memory can have gives an empty slice, which fails every check of a size.
pub unsafe fn slice<'a, T>(start: *const T, len: usize) -> Option<&'a [T]> {
    let len = if std::alloc::Layout::array::<T>(len).is_ok() { len } else { 0 };
    // SAFETY: the module's condition.
    (!start.is_null()).then(|| unsafe { std::slice::from_raw_parts(start, len) })
}

pub unsafe fn triple(start: *const usize) -> Option<[usize; 3]> {
    // SAFETY: the module's condition.
    unsafe { start.cast::<[usize; 3]>().as_ref() }.copied()
}

pub unsafe fn string<'a>(start: *const c_char) -> Option<&'a [u8]> {
    // SAFETY: the module's condition.
    (!start.is_null()).then(|| unsafe { CStr::from_ptr(start) }.to_bytes())
}

pub unsafe fn optional_object<'a, T: Kind>(handle: Handle) -> Result<Option<&'a Object<T>>> {
    // SAFETY: the module's condition.
    (!handle.is_null()).then(|| unsafe { object(handle) }).transpose()
}

pub unsafe fn image_descriptor<'a>(descriptor: *const cl_image_desc) -> Result<Option<Descriptor<'a>>> {
    // SAFETY: the module's condition.
    let Some(&fields) = (unsafe { descriptor.as_ref() }) else { return Ok(None) };
    // SAFETY: the module's condition.
    let parent = unsafe { optional_object(fields.buffer) };
    Ok(Some(Descriptor { fields, parent: parent.map_err(|error| error.with_code(CL_INVALID_IMAGE_DESCRIPTOR))? }))
}

/// Null stands for our platform.
pub unsafe fn platform<'a>(handle: Handle) -> Result<&'a Object<Platform>> {
    // SAFETY: the module's condition.
    Ok(unsafe { optional_object(handle) }?.unwrap_or(&PLATFORM))
}

/// A list is null exactly when its length is 0.
pub unsafe fn objects<'a, T: Kind>(len: u32, list: *const Handle) -> Result<Vec<&'a Object<T>>> {
    ensure!(list.is_null() == (len == 0), CL_INVALID_VALUE, "a list of {len} {}s is at {list:?}", T::NAME);
    // SAFETY: the module's condition.
    unsafe { slice(list, len as usize).unwrap_or_default().iter().map(|&handle| object(handle)).collect() }
}

pub unsafe fn wait_list<'a>(len: u32, list: *const cl_event) -> Result<Vec<&'a Object<Event>>> {
    // SAFETY: the module's condition.
    unsafe { objects(len, list) }.map_err(|error| error.with_code(CL_INVALID_EVENT_WAIT_LIST))
}

/// A string whose length is missing or 0 is terminated.
pub unsafe fn source<'a>(count: u32, strings: *const *const c_char, lengths: *const usize) -> Result<Vec<&'a [u8]>> {
    // SAFETY: the module's condition.
    let pieces = unsafe {
        let lengths = slice(lengths, count as usize);
        let piece = |(index, &start): (usize, &*const c_char)| match lengths.map_or(0, |lengths| lengths[index]) {
            0 => string(start),
            len => slice(start.cast(), len),
        };
        slice(strings, count as usize).and_then(|list| list.iter().enumerate().map(piece).collect::<Option<Vec<_>>>())
    };
    pieces.filter(|pieces| !pieces.is_empty()).ok_or_else(|| error!(CL_INVALID_VALUE, "the source is missing or null"))
}

pub unsafe fn binaries<'a>(count: u32, lengths: *const usize, list: *const *const u8) -> Result<Vec<Option<&'a [u8]>>> {
    // SAFETY: the module's condition.
    unsafe {
        let lists = slice(list, count as usize).zip(slice(lengths, count as usize));
        let (list, lengths) =
            lists.ok_or_else(|| error!(CL_INVALID_VALUE, "the binaries or their lengths are null"))?;
        Ok(list.iter().zip(lengths).map(|(&start, &len)| slice(start, len)).collect())
    }
}

pub unsafe fn build<'a>(
    (count, devices): (u32, *const Handle),
    options: *const c_char,
    (callback, data): (NotifyFn, *mut c_void),
) -> Result<Build<'a>> {
    // SAFETY: the module's condition.
    unsafe {
        let callback = Notify::new(callback, data)?;
        Ok(Build { devices: objects(count, devices)?, options: string(options), callback })
    }
}

/// Each embedded header's name and program.
pub unsafe fn headers<'a>(
    count: u32,
    programs: *const Handle,
    names: *const *const c_char,
) -> Result<Vec<(&'a [u8], &'a Object<Program>)>> {
    ensure!(names.is_null() == (count == 0), CL_INVALID_VALUE, "a list of {count} header names is at {names:?}");
    // SAFETY: the module's condition.
    unsafe {
        let names = slice(names, count as usize).unwrap_or_default().iter().map(|&name| string(name));
        let names: Vec<_> =
            names.collect::<Option<_>>().ok_or_else(|| error!(CL_INVALID_VALUE, "a header's name is null"))?;
        Ok(names.into_iter().zip(objects(count, programs)?).collect())
    }
}

/// The three arguments that end every query.
pub struct AnswerOut {
    pub room: usize,
    pub value: *mut c_void,
    pub size: *mut usize,
}

impl AnswerOut {
    /// Returns where to write `len` bytes, unless the application wants only their number.
    unsafe fn reserve(&self, len: usize) -> Result<Option<NonNull<u8>>> {
        let room = self.room;
        ensure!(
            self.value.is_null() || room >= len,
            CL_INVALID_VALUE,
            "the answer has {len} bytes, and room for {room}"
        );
        // SAFETY: the module's condition.
        unsafe { Out::new(self.size) }.set(len);
        Ok(NonNull::new(self.value.cast()))
    }

    pub unsafe fn write(&self, Answer(bytes): Answer) -> Result<()> {
        // SAFETY: the module's condition, and `reserve` checks the room.
        unsafe {
            if let Some(start) = self.reserve(bytes.len())? {
                start.as_ptr().copy_from_nonoverlapping(bytes.as_ptr(), bytes.len());
            }
        }
        Ok(())
    }

    /// Answers `CL_PROGRAM_BINARIES`, whose value holds a pointer to room for the binary, or null to skip it.
    pub unsafe fn write_binary(&self, program: &Program) -> Result<()> {
        // SAFETY: the module's condition, and `reserve` checks the room for the pointer.
        unsafe {
            let list = self.reserve(size_of::<*mut u8>())?;
            if let Some(start) = list.and_then(|list| NonNull::new(list.cast::<*mut u8>().read_unaligned())) {
                let binary = program.runtime.binary().unwrap_or_default();
                start.as_ptr().copy_from_nonoverlapping(binary.as_ptr(), binary.len());
            }
        }
        Ok(())
    }
}
