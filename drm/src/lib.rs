//! The ioctl seam, the i915 structures and the real render node.
