//! Devices, instructions, messages and commands of Intel Gen7 to Gen11 GPUs.
