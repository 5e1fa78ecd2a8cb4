"""The input of `apply`, as dense pieces along its first axis."""

import array
import itertools
import math
import os
from collections.abc import Iterable, Iterator, Mapping, Set
from typing import Any

import numpy as np
import numpy.typing as npt

from ._buffers import Array, adopt, gpu_of, native_type, native_values
from ._native import gst, own
from ._tensor import Tensor

# What has to be copied or read is taken in pieces of about so many bytes.
_HOST_PIECE = 4 << 20
_GPU_PIECE = 256 << 20
_LARGEST_PIECE = 256 << 20

_READ_ONLY = 2


def pieces_of(x: Any) -> Iterator[Array]:
    """A piece may share the memory of `x`, which must outlive it."""
    if isinstance(x, str | bytes | os.PathLike | Mapping | Set):
        raise TypeError(
            f"apply() needs an array, not {type(x).__name__}. For a file, use run() or pull() with "
            "cudachunkfilesrc; for bytes, numpy.frombuffer."
        )
    if _is_array(x):
        yield from _cut(x, may_change=False)
    elif _is_values(x):
        yield from _cut(native_values(x, "The input"), may_change=True)
    else:
        # An iterator may fill the same array again as soon as it is asked for the next.
        for part in x:
            if not _is_array(part) and not _is_values(part):
                raise TypeError(
                    f"The input yields a {type(part).__name__}, where an array belongs. Of a "
                    "DataLoader's pairs, take one: (data for data, label in loader)."
                )
            yield from _cut(part if _is_array(part) else np.asarray(part), may_change=True)


def _is_array(x: Any) -> bool:
    """As those of NumPy, PyTorch, CuPy, h5py, Zarr and Dask are."""
    return hasattr(x, "__dlpack__") or all(
        hasattr(x, name) for name in ("shape", "dtype", "__getitem__")
    )


def _is_values(x: Any) -> bool:
    """Whether it is numbers for NumPy to make one array of, rather than arrays to be joined."""
    if isinstance(x, list | tuple):
        return not x or not _is_array(x[0]) or isinstance(x[0], np.generic)
    return (
        isinstance(x, range | memoryview | bytearray | array.array)
        or hasattr(x, "__array__")
        or not isinstance(x, Iterable)
    )


def _cut(x: Any, *, may_change: bool) -> Iterator[Array]:
    if isinstance(x, Tensor) or not hasattr(x, "__getitem__"):
        yield adopt(x)
        return
    if len(x.shape) == 0:
        x = x[None] if hasattr(x, "__dlpack__") else np.asarray(x)[None]
        may_change = True  # Nothing would keep this one alive.
    if any(map(math.isnan, x.shape)):
        raise ValueError("The input's shape is unknown. Call its compute_chunk_sizes() first.")
    length, *item = map(int, x.shape)
    gpu = gpu_of(x)
    is_tensor = hasattr(x, "__dlpack__") and not isinstance(x, np.ndarray)
    kind = (
        str(x.dtype).removeprefix("torch.") if is_tensor else native_type(x.dtype, "The input").name
    )
    if 0 in item:
        raise ValueError(f"The input has the shape {tuple(x.shape)}, so its items are empty.")
    if length == 0:
        yield Array(own(gst.gst_buffer_new()), kind.replace("bool", "uint8"), (0, *item), gpu)
    elif not may_change and isinstance(x, np.ndarray) and x.flags.c_contiguous and x.dtype == kind:
        yield _share(native_values(x, "The input"))
    else:
        starts = _starts(x, _HOST_PIECE if gpu is None else _GPU_PIECE)
        for first, end in itertools.pairwise(itertools.chain(starts, [length])):
            piece = x[first:end]
            if not is_tensor:
                piece = native_values(piece, "The input")
            yield adopt(_copy_of(piece) if may_change else piece)


def _share(x: npt.NDArray[Any]) -> Array:
    """DLPack would not do, since older NumPy exports no read-only array, such as a memory map."""
    buffer = gst.gst_buffer_new_wrapped_full(
        _READ_ONLY, x.ctypes.data, x.nbytes, 0, x.nbytes, None, None
    )
    return Array(own(buffer), x.dtype.name, x.shape, None)


def _starts(x: Any, size: int) -> Iterable[int]:
    """Of pieces of about `size` bytes. Stores and Dask make a whole chunk for any part of it."""
    item = math.prod(x.shape[1:]) * getattr(x.dtype, "itemsize", 4)
    rows = max(size // item, 1)
    match getattr(x, "chunks", None):
        case (int(length), *_):
            rows = min(max(rows // length, 1) * length, max(_LARGEST_PIECE // item, 1))
        case (tuple(lengths), *_):
            return sorted({0, *itertools.accumulate(lengths)} - {x.shape[0]})
    return range(0, x.shape[0], rows)


def _copy_of(piece: Any) -> Any:
    return piece.clone() if hasattr(piece, "clone") else piece.copy()
