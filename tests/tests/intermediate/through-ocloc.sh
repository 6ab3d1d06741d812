#!/bin/sh
# For `utest_run --compiler`: OpenCL C to SPIR-V, by Intel's compiler.
set -eu
cd "$(dirname "$2")"
ocloc -q -spv_only -device skl -file "$1" -options "$3" -output module -output_no_suffix
mv module.spv "$2"
