"""Single instructions on the 64-bit words of a bitset, for use in kernels."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import int64, uint64
from numba.core.cgutils import create_struct_proxy
from numba.extending import intrinsic
from numpy.typing import NDArray

from ..compilation import cached_njit

Words = NDArray[np.uint64]
u = uint64  # an unsigned index spares numba the test for a negative one
ONE = np.uint64(1)
ALL = ~np.uint64(0)

# These kernels allocate nothing, so they do without reference counts, which cost more than a small node does.
kernel = cached_njit(error_model="numpy", _nrt=False)


@intrinsic
def lowest_bit(_typing: Any, word: Any) -> Any:
    """The position of the lowest set bit of a word that is not zero."""
    return int64(word), lambda _context, builder, _types, args: builder.cttz(args[0], ir.IntType(1)(1))


@intrinsic
def count_bits(_typing: Any, word: Any) -> Any:
    return int64(word), lambda _context, builder, _types, args: builder.ctpop(args[0])


@intrinsic
def greater_bits(_typing: Any, left: Any, right: Any) -> Any:
    """The word whose bit i says `left[i] > right[i]`, for contiguous int32 arrays of at least 64."""

    def emit(context: Any, builder: Any, types: Any, args: Any) -> Any:
        vector = ir.VectorType(ir.IntType(32), 64)
        arrays = [
            create_struct_proxy(kind)(context, builder, one)
            for kind, one in zip(types.args, args, strict=True)
        ]
        sides = [builder.load(builder.bitcast(array.data, vector.as_pointer()), align=4) for array in arrays]
        return builder.bitcast(builder.icmp_signed(">", *sides), ir.IntType(64))

    return uint64(left, right), emit
