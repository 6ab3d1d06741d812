"""Compiles smooth.cu and launches its kernel from pyopencl.

    ./run /usr/bin/python3 examples/cuda/smooth.py target/release/cruller
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pyopencl as cl
import pyopencl.array as cl_array

BLOCK = 512


def compile_cuda(cruller: str, source: Path) -> bytes:
    """A binary for one device is recompiled when it is loaded on another."""
    with tempfile.NamedTemporaryFile() as binary:
        subprocess.run([cruller, "compile", source, "--device", "skl", "-o", binary.name], check=True)
        return binary.read()


def main() -> None:
    binary = compile_cuda(sys.argv[1] if len(sys.argv) > 1 else "cruller", Path(__file__).with_suffix(".cu"))
    context = cl.create_some_context(interactive=False)
    queue = cl.CommandQueue(context)
    program = cl.Program(context, context.devices, [binary]).build()

    # cudaMemcpyToSymbol(weights, ...): a work-item for each byte.
    weights = np.array([1, 4, 6, 4, 1], np.float32) / 16
    staged = cl_array.to_device(queue, weights)
    program.cudaMemcpyToSymbol_weights(queue, (weights.nbytes,), None, staged.data)

    signal = np.random.default_rng(1).random(5000, np.float32)
    source = cl_array.to_device(queue, signal)
    out = cl_array.empty_like(source)
    total = cl_array.to_device(queue, np.zeros(1, np.float32))

    # smooth<<<blocks, BLOCK, shared_bytes>>>(out, total, source, n)
    blocks = -(-signal.size // BLOCK)
    shared = cl.LocalMemory(signal.itemsize * (BLOCK + weights.size - 1))
    program.smooth(queue, (blocks * BLOCK,), (BLOCK,), out.data, total.data, source.data, np.int32(signal.size), shared)

    expected = np.convolve(signal, weights, "same")
    if not (np.allclose(out.get(), expected) and np.allclose(total.get(), expected.sum())):
        sys.exit("the results differ from numpy's")
    print(f"{signal.size} values and their sum agree with numpy, on {context.devices[0].name}")


if __name__ == "__main__":
    main()
