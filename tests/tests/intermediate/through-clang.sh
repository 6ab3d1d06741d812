#!/bin/sh
# For `utest_run --compiler`: OpenCL C to bitcode, by the clang and the flags that CLANG names.
set -eu
# shellcheck disable=SC2086 # Both hold several words.
$CLANG -x cl -c -emit-llvm -Xclang -finclude-default-header -cl-std=CL1.2 $3 "$1" -o "$2"
