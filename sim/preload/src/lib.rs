//! Puts the model behind /dev/dri for drivers that make real system calls.
