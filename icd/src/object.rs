//! Handles. Each points to an [`Object`] in an `Arc`, and each of the application's references holds one count of it.

use crate::context::Listener;
use crate::dispatch::DISPATCH;
use crate::error::{Result, error};
use opencl_sys::cl_icd::cl_icd_dispatch;
use opencl_sys::*;
use std::ffi::c_void;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Weak};

/// A type that the application holds handles to.
pub trait Kind: Send + Sync + 'static {
    const NAME: &str;
    /// The error for a handle that is not of this kind. No two kinds share one, so it is also their tag.
    const INVALID: cl_int;
}

#[repr(C)]
struct Header {
    /// The loader finds the driver through an object's first word (`cl_khr_icd`).
    dispatch: &'static cl_icd_dispatch,
    tag: AtomicU32,
    /// The application's references alone: our own holds do not show in `CL_*_REFERENCE_COUNT`.
    references: AtomicU32,
    listener: Option<Arc<Listener>>,
}

impl Drop for Header {
    /// Makes a stale handle fail its check for as long as its memory is not reused.
    fn drop(&mut self) {
        // SAFETY: the field is ours. The write is volatile since a plain one before the free would be optimised away.
        unsafe { self.tag.as_ptr().write_volatile(0) };
    }
}

#[repr(C)]
pub struct Object<T> {
    header: Header,
    this: Weak<Self>,
    value: T,
}

impl<T> std::ops::Deref for Object<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

impl<T> Object<T> {
    pub fn handle(&self) -> *mut c_void {
        self.this.as_ptr().cast_mut().cast()
    }

    /// A hold that the application does not see.
    pub fn hold(&self) -> Arc<Self> {
        self.this.upgrade().expect("a borrowed object is alive")
    }

    pub fn is(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }

    pub fn references(&self) -> u32 {
        self.header.references.load(Ordering::Relaxed)
    }

    /// Gives the application a reference.
    pub fn retain(&self) -> *mut c_void {
        self.header.references.fetch_add(1, Ordering::Relaxed);
        Arc::into_raw(self.hold()).cast_mut().cast()
    }
}

impl<T: Kind> Object<T> {
    /// Errors of calls on the object go to `listener`.
    pub fn new(listener: Option<&Arc<Listener>>, value: T) -> Arc<Self> {
        let (tag, references) = (AtomicU32::new(T::INVALID as u32), AtomicU32::new(0));
        let header = Header { dispatch: &DISPATCH, tag, references, listener: listener.cloned() };
        Arc::new_cyclic(|this| Self { header, this: this.clone(), value })
    }
}

/// # Safety
/// `handle` is null, or an object of this or another driver that stays alive for `'a`.
unsafe fn header<'a>(handle: *mut c_void) -> Option<&'a Header> {
    let first_word = handle.cast::<*const cl_icd_dispatch>();
    // SAFETY: every driver's objects start with a dispatch pointer, and only ours hold our table's.
    unsafe {
        (!handle.is_null() && first_word.is_aligned() && *first_word == &raw const DISPATCH).then(|| &*handle.cast())
    }
}

/// # Safety
/// As for [`header`].
pub unsafe fn object<'a, T: Kind>(handle: *mut c_void) -> Result<&'a Object<T>> {
    // SAFETY: the caller's promise.
    match unsafe { header(handle) } {
        // SAFETY: only an `Object<T>` has this tag.
        Some(header) if header.tag.load(Ordering::Relaxed) == T::INVALID as u32 => Ok(unsafe { &*handle.cast() }),
        _ => Err(error!(T::INVALID, "{handle:?} is not a {} of this platform", T::NAME)),
    }
}

/// # Safety
/// As for [`header`].
pub unsafe fn listener_of(handle: *mut c_void) -> Option<Arc<Listener>> {
    // SAFETY: the caller's promise.
    unsafe { header(handle) }.filter(|header| header.tag.load(Ordering::Relaxed) != 0)?.listener.clone()
}

/// Takes back one of the application's references.
///
/// # Safety
/// As for [`header`].
pub unsafe fn release<T: Kind>(handle: *mut c_void) -> Result<()> {
    // SAFETY: the caller's promise.
    let references = &unsafe { object::<T>(handle) }?.header.references;
    references
        .fetch_update(Ordering::Relaxed, Ordering::Relaxed, |count| count.checked_sub(1))
        .map_err(|_| error!(T::INVALID, "the {} has been released as often as it was retained", T::NAME))?;
    // SAFETY: `retain` left one count of the `Arc` for this reference.
    drop(unsafe { Arc::from_raw(handle.cast::<Object<T>>()) });
    Ok(())
}
