//! Tests of the whole driver against outside programs.
