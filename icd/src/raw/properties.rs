//! Lists of properties. Each `unsafe fn` has the condition of [`super`].

use crate::answer::Answer;
use crate::error::{Result, ensure};
use crate::sharing::{libva, va_api};
use opencl_sys::*;
use std::ffi::c_void;
use std::ops::Range;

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
