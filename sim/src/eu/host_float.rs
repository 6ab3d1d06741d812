//! The host's float mode belongs to the application, which may flush denormals or round in another direction.

/// Keeps the calling thread in the default mode until dropped.
pub struct DefaultFloatMode {
    #[cfg(target_arch = "x86_64")]
    saved: u32,
}

#[cfg(not(target_arch = "x86_64"))]
impl DefaultFloatMode {
    pub fn enter() -> Self {
        Self {}
    }
}

#[cfg(target_arch = "x86_64")]
impl DefaultFloatMode {
    /// MXCSR with exceptions masked, rounding to nearest and denormals kept.
    const DEFAULT: u32 = 0x1f80;

    pub fn enter() -> Self {
        Self { saved: exchange_mxcsr(Self::DEFAULT) }
    }
}

#[cfg(target_arch = "x86_64")]
impl Drop for DefaultFloatMode {
    fn drop(&mut self) {
        exchange_mxcsr(self.saved);
    }
}

#[cfg(target_arch = "x86_64")]
fn exchange_mxcsr(new: u32) -> u32 {
    let mut old = 0u32;
    // SAFETY: both pointers are to live locals, and `new` is the mode Rust assumes or the one the thread came with.
    unsafe {
        std::arch::asm!("stmxcsr [{}]", "ldmxcsr [{}]", in(reg) &raw mut old, in(reg) &raw const new, options(nostack))
    };
    old
}

#[cfg(all(test, target_arch = "x86_64"))]
mod tests {
    use super::*;

    #[test]
    fn the_applications_mode_is_set_aside_and_restored() {
        const FLUSHING: u32 = 0x9fc0;
        let before = exchange_mxcsr(FLUSHING);
        let guard = DefaultFloatMode::enter();
        let inside = exchange_mxcsr(DefaultFloatMode::DEFAULT);
        drop(guard);
        assert_eq!((inside, exchange_mxcsr(before)), (DefaultFloatMode::DEFAULT, FLUSHING));
    }
}
