"""CLBlast's GEMM with parameters under which it shuffles. It assumes sub-groups of 8, and does not require them."""

import ctypes as c

import numpy
import pyopencl
import pyopencl.array

SINGLE, ROW_MAJOR, NOT_TRANSPOSED = 32, 101, 111

clblast = c.CDLL("libclblast.so.1")
device = pyopencl.get_platforms()[0].get_devices()[0]
queue = pyopencl.CommandQueue(pyopencl.Context([device]))
assert "cl_intel_subgroups" in device.extensions.split()


def override(kernel, **parameters):
    count = len(parameters)
    names = (c.c_char_p * count)(*map(str.encode, parameters))
    values = (c.c_size_t * count)(*parameters.values())
    assert clblast.CLBlastOverrideParameters(c.c_void_p(device.int_ptr), kernel, SINGLE, c.c_size_t(count), names, values) == 0


def matrix(array):
    return c.c_void_p(array.data.int_ptr), c.c_size_t(0), c.c_size_t(array.shape[1])


override(b"GemmRoutine", XGEMM_MIN_INDIRECT_SIZE=0)
m, n, k = 130, 70, 100
a, b = (numpy.random.default_rng(1).standard_normal(shape, "f4") for shape in [(m, k), (k, n)])
for columns, rows in [(8, 8), (16, 8)]:
    override(
        b"Xgemm", GEMMK=1, KREG=4, KWG=1, KWI=1, MDIMA=columns, MDIMC=columns, MWG=64, NDIMB=rows, NDIMC=rows,
        NWG=8 * rows, SA=0, SB=0, STRM=0, STRN=0, VWM=4, VWN=4,
    )
    on_device = [pyopencl.array.to_device(queue, array) for array in (a, b, numpy.zeros((m, n), "f4"))]
    status = clblast.CLBlastSgemm(
        ROW_MAJOR, NOT_TRANSPOSED, NOT_TRANSPOSED, *map(c.c_size_t, (m, n, k)), c.c_float(1), *matrix(on_device[0]),
        *matrix(on_device[1]), c.c_float(0), *matrix(on_device[2]), c.byref(c.c_void_p(queue.int_ptr)), None,
    )
    assert status == 0
    numpy.testing.assert_allclose(on_device[2].get(), a @ b, atol=1e-4, err_msg=f"groups of {columns} by {rows}")
