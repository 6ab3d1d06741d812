//! The C library's `snprintf` and `stdout`. Going through the application's own stream keeps its lines and ours in order.

use std::ffi::CString;

unsafe extern "C" {
    static mut stdout: *mut libc::FILE;
}

/// What a directive says about the layout of its text.
pub struct Field<'a> {
    /// Some of `-+ #0`.
    pub flags: &'a [u8],
    pub width: usize,
    pub precision: Option<usize>,
}

#[derive(Clone, Copy)]
pub enum Number {
    Integer(i64),
    Float(f64),
}

/// Converts as C does in the "C" locale: the application's may have a decimal comma, which separates a vector's elements.
pub fn convert(field: &Field, conversion: u8, number: Number) -> Vec<u8> {
    let (length, conversions) = match number {
        Number::Integer(_) => ("ll", "diouxX"),
        Number::Float(_) => ("", "fFeEgGaA"),
    };
    let conversion = char::from(conversion);
    assert!(conversions.contains(conversion));
    let flags: String = "-+ #0".chars().filter(|&flag| field.flags.contains(&(flag as u8))).collect();
    let directive = CString::new(format!("%{flags}*.*{length}{conversion}")).expect("it holds no null");
    let (width, precision) = (field.width as i32, field.precision.map_or(-1, |digits| digits as i32));

    // The largest double has 309 digits before its point.
    let mut text = vec![0_u8; field.width.max(field.precision.unwrap_or(0) + 320) + 1];
    let (start, room) = (text.as_mut_ptr().cast(), text.len());
    // SAFETY: the directive takes two `int`s and then the number's type, and `snprintf` keeps within `room`. Only this
    // thread's locale changes, and it is put back before the new one is freed.
    let written = unsafe {
        let plain = libc::newlocale(libc::LC_ALL_MASK, c"C".as_ptr(), std::ptr::null_mut());
        let own = libc::uselocale(plain);
        let written = match number {
            Number::Integer(value) => libc::snprintf(start, room, directive.as_ptr(), width, precision, value),
            Number::Float(value) => libc::snprintf(start, room, directive.as_ptr(), width, precision, value),
        };
        libc::uselocale(own);
        libc::freelocale(plain);
        written
    };
    text.truncate(written.max(0) as usize);
    text
}

/// A failure to write stays in the stream's error flag, as for the application's own `printf`.
pub fn print(texts: impl Iterator<Item = Vec<u8>>) {
    for text in texts {
        // SAFETY: the C library keeps `stdout` valid, and locks it for each call.
        unsafe { libc::fwrite(text.as_ptr().cast(), 1, text.len(), stdout) };
    }
    // SAFETY: as above.
    unsafe { libc::fflush(stdout) };
}
