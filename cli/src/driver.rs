//! The drivers that `cruller run --driver` can put on the model.

use std::path::{Path, PathBuf};

use clap::ValueEnum;

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Driver {
    /// Cruller
    Cruller,
    /// Cruller's real-hardware path, system calls and all, on the model
    CrullerDrm,
    /// Intel's installed OpenCL driver, on the model
    Intel,
    /// Mesa's installed OpenGL driver, on the model, for compute shaders; there is then no OpenCL driver
    Mesa,
}

impl Driver {
    pub fn name(self) -> String {
        self.to_possible_value().expect("each has a name").get_name().to_owned()
    }

    pub fn forms_in(self, directory: &Path) -> PathBuf {
        directory.join(self.name()).with_extension("forms")
    }
}
