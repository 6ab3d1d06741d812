//! Raw C arguments, turned into values that safe code can hold.
//!
//! Every `unsafe fn` here has one condition: its pointers are null, or as valid as the OpenCL specification requires of
//! the application, for as long as the specification says.

use crate::answer::Answer;
use crate::build::Build;
use crate::context::Listener;
use crate::error::{Error, Result, ensure, error};
use crate::event::{Event, StatusCallback};
use crate::image::Descriptor;
use crate::object::{Kind, Object, object};
use crate::platform::{PLATFORM, Platform};
use crate::program::Program;
use crate::sharing::{libva, va_api};
use cruller_runtime::HostMemory;
use opencl_sys::*;
use std::ffi::{CStr, CString, OsStr, c_char, c_void};
use std::mem::MaybeUninit;
use std::ops::Range;
use std::os::fd::{BorrowedFd, FromRawFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::ptr::{NonNull, null};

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

/// A list of names and values, with its terminator. A null list is empty.
#[derive(Default)]
pub struct Properties {
    words: Vec<u64>,
    /// Where the one value lies that is itself a list, less its terminator.
    inner_list: Option<Range<usize>>,
}

impl Properties {
    pub unsafe fn read(list: *const u64) -> Self {
        // SAFETY: the module's condition.
        unsafe { Self::read_with_list(list, None) }
    }

    /// The properties of a buffer or an image.
    pub unsafe fn of_memory(list: *const u64) -> Self {
        // SAFETY: the module's condition.
        unsafe { Self::read_with_list(list, Some(CL_MEM_DEVICE_HANDLE_LIST_KHR)) }
    }

    unsafe fn read_with_list(list: *const u64, name_of_list: Option<u64>) -> Self {
        let (mut words, mut inner_list) = (Vec::new(), None);
        let take = |words: &mut Vec<u64>| {
            // SAFETY: the module's condition; a value follows each name up to the terminator.
            words.push(unsafe { list.add(words.len()).read() });
            words[words.len() - 1]
        };
        while !list.is_null() && take(&mut words) != 0 {
            let start = words.len();
            if Some(words[start - 1]) == name_of_list {
                while take(&mut words) != 0 {}
                inner_list.get_or_insert(start..words.len() - 1);
            } else {
                take(&mut words);
            }
        }
        Self { words, inner_list }
    }

    /// The handles of `CL_MEM_DEVICE_HANDLE_LIST_KHR`, whose value among the pairs is 0.
    pub fn devices(&self) -> Option<&[u64]> {
        self.inner_list.clone().map(|range| &self.words[range])
    }

    /// Fails with `code` if a name is repeated.
    pub fn pairs(&self, code: cl_int) -> Result<Vec<(u64, u64)>> {
        let mut pairs = Vec::new();
        let skipped = self.inner_list.clone().unwrap_or_default();
        for &[name, value] in [&self.words[..skipped.start], &self.words[skipped.end..]].concat().as_chunks().0 {
            ensure!(pairs.iter().all(|&(earlier, _)| earlier != name), code, "the property {name:#x} is given twice");
            pairs.push((name, value));
        }
        Ok(pairs)
    }

    pub fn answer(&self) -> Answer {
        Answer::ulongs(&self.words)
    }
}

/// The properties of a context, some of which point to other APIs' objects.
pub struct ContextProperties(Properties);

impl ContextProperties {
    pub unsafe fn read(list: *const cl_context_properties) -> Self {
        // SAFETY: the module's condition.
        Self(unsafe { Properties::read(list.cast()) })
    }

    pub fn list(&self) -> &Properties {
        &self.0
    }

    pub fn into_list(self) -> Properties {
        self.0
    }

    pub fn value(&self, name: cl_context_properties) -> Option<u64> {
        self.0.words.as_chunks().0.iter().find_map(|&[known, value]| (known == name as u64).then_some(value))
    }

    /// `None` if it is missing or null.
    pub fn pointer(&self, name: cl_context_properties) -> Option<*mut c_void> {
        self.value(name).filter(|&value| value != 0).map(|value| std::ptr::with_exposed_provenance_mut(value as usize))
    }

    pub fn va_display(&self) -> Option<std::result::Result<libva::Display, String>> {
        // SAFETY: the condition of `read`.
        self.pointer(va_api::CL_CONTEXT_VA_API_DISPLAY_INTEL).map(|display| unsafe { libva::Display::new(display) })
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
    Ok(Some(Descriptor {
        fields,
        parent: parent.map_err(|error| Error { code: CL_INVALID_IMAGE_DESCRIPTOR, ..error })?,
    }))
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
    unsafe { objects(len, list) }.map_err(|error| Error { code: CL_INVALID_EVENT_WAIT_LIST, ..error })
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

/// The pointer that the application wants back in a callback.
#[derive(Clone, Copy)]
struct UserData(*mut c_void);

// SAFETY: the specification lets callbacks run on any thread, and we never follow the pointer.
unsafe impl Send for UserData {}
// SAFETY: as above.
unsafe impl Sync for UserData {}

impl UserData {
    fn get(self) -> *mut c_void {
        self.0
    }

    fn of<F>(callback: Option<F>, data: *mut c_void) -> Result<Option<(F, Self)>> {
        ensure!(callback.is_some() || data.is_null(), CL_INVALID_VALUE, "there is user data but no callback");
        Ok(callback.map(|callback| (callback, Self(data))))
    }
}

pub type NotifyFn = Option<unsafe extern "C" fn(Handle, *mut c_void)>;
pub type StatusFn = Option<unsafe extern "C" fn(Handle, cl_int, *mut c_void)>;
pub type ErrorFn = Option<unsafe extern "C" fn(*const c_char, *const c_void, usize, *mut c_void)>;

/// A callback that takes an object's handle.
pub struct Notify(unsafe extern "C" fn(Handle, *mut c_void), UserData);

impl Notify {
    pub unsafe fn new(callback: NotifyFn, data: *mut c_void) -> Result<Option<Self>> {
        Ok(UserData::of(callback, data)?.map(|(callback, data)| Self(callback, data)))
    }

    pub fn required(callback: Option<Self>) -> Result<Self> {
        callback.ok_or_else(|| error!(CL_INVALID_VALUE, "the callback is null"))
    }

    /// The call, which does not keep the object alive: a destructor callback gets a handle that is no longer valid.
    pub fn about<T>(self, object: &Object<T>) -> impl FnOnce() + Send + use<T> {
        let (Self(callback, data), handle) = (self, UserData(object.handle()));
        // SAFETY: the condition of `new`.
        move || unsafe { callback(handle.get(), data.get()) }
    }
}

pub type FreeFn = Option<unsafe extern "C" fn(Handle, u32, *mut *mut c_void, *mut c_void)>;

/// The callback of `clEnqueueSVMFree`, whose user data needs no callback to go with it.
pub unsafe fn free_callback(callback: FreeFn, data: *mut c_void) -> Option<impl FnOnce(Handle, &mut [usize]) + Send> {
    let (callback, data) = (callback?, UserData(data));
    // SAFETY: the module's condition.
    Some(move |queue, list: &mut [usize]| unsafe {
        callback(queue, list.len() as u32, list.as_mut_ptr().cast(), data.get())
    })
}

pub unsafe fn status_callback(callback: StatusFn, data: *mut c_void) -> Result<Option<StatusCallback>> {
    Ok(UserData::of(callback, data)?.map(|(callback, data)| {
        // SAFETY: the module's condition.
        Box::new(move |event, status| unsafe { callback(event, status, data.get()) }) as StatusCallback
    }))
}

pub unsafe fn listener(callback: ErrorFn, data: *mut c_void) -> Result<Option<Listener>> {
    Ok(UserData::of(callback, data)?.map(|(callback, data)| {
        Listener(Box::new(move |message| {
            let message = CString::new(message.replace('\0', " ")).unwrap_or_default();
            // SAFETY: the module's condition.
            unsafe { callback(message.as_ptr(), null(), 0, data.get()) }
        }))
    }))
}

/// The file that this library was loaded from, with links resolved.
pub fn library_path() -> PathBuf {
    let mut info = MaybeUninit::<libc::Dl_info>::zeroed();
    // SAFETY: `dladdr` fills `info` or leaves it zero, and the name lives as long as the library.
    let name = unsafe {
        libc::dladdr((library_path as fn() -> PathBuf) as *const c_void, info.as_mut_ptr());
        string(info.assume_init().dli_fname)
    };
    let path = PathBuf::from(OsStr::from_bytes(name.unwrap_or_default()));
    path.canonicalize().unwrap_or(path)
}

/// Of the clock behind `Instant`.
pub fn host_timer_resolution_ns() -> u64 {
    let mut step = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: `step` is writable.
    unsafe { libc::clock_getres(libc::CLOCK_MONOTONIC, &mut step) };
    step.tv_sec as u64 * 1_000_000_000 + step.tv_nsec as u64
}
