"""The hot kernels' inner loops use NEON. tests/deploy/arm runs this, on an empty Numba cache."""

import os
import platform
import re

import llvmlite.binding
import numba
import numpy as np
import pytest

from edge.kernels import moments, recurrent, search, sofm, svm

TABLE, ROW, PICTURE = np.ones((8, 8), np.float32), np.ones(8, np.float32), np.ones((8, 8), np.uint8)
FLOATS, DOUBLES, SHORTS = r"fmla\s+v\d+\.4s", r"fmla\s+v\d+\.2d", r"add\s+v\d+\.8h"

HOT_KERNELS = {  # a kernel: arguments of the types it is given in use, and what an inner loop must hold
    search.nearest: ((TABLE, ROW), FLOATS),
    search.screened_nearest: ((TABLE, np.ones((2, 16), np.int32), np.ones(58, np.float32), ROW), r"scvtf\s+v\d+\.4s"),
    search.project: ((TABLE, ROW), FLOATS),
    search.squared_distances: ((TABLE, ROW), FLOATS),
    sofm.best_unit: ((TABLE, ROW), FLOATS),
    svm.similarities: ((TABLE, svm.RBF, 1.0, ROW), FLOATS),
    svm.duels: ((np.ones(8), TABLE[:1], np.array([0, 4, 8]), ROW[:1]), DOUBLES),
    moments.silhouette_hu: ((PICTURE,), SHORTS),
    moments.grey_hu: ((PICTURE,), SHORTS),
    recurrent.affine: ((TABLE, ROW, TABLE), FLOATS),
    recurrent.recur: ((TABLE, TABLE, True, ROW.copy()), FLOATS),
}


def inner_loops(kernel, arguments):
    """The assembly of each block that branches back to its own label, callees included."""
    kernel(*arguments)
    assembly = kernel.inspect_asm(tuple(map(numba.typeof, arguments)))
    blocks = re.findall(r"^(\.LBB\w+):(.*?)(?=^\.LBB|\Z)", assembly, re.MULTILINE | re.DOTALL)
    loops = "".join(body.rpartition(f"{label}\n")[0] for label, body in blocks)
    assert loops, "the assembly has no loops"
    return loops


def test_numba_compiles_for_the_emulated_processor():
    assert (platform.machine(), llvmlite.binding.get_host_cpu_name()) == ("aarch64", os.environ["QEMU_CPU"])


@pytest.mark.parametrize("kernel", HOT_KERNELS, ids=lambda kernel: kernel.__name__)
def test_an_inner_loop_has_vector_arithmetic(kernel):
    arguments, instruction = HOT_KERNELS[kernel]
    assert re.search(instruction, inner_loops(kernel, arguments))


def test_a_kernel_that_may_not_reorder_its_sums_has_none():
    assert not re.search(FLOATS, inner_loops(numba.njit(search.project.py_func), (TABLE, ROW)))
