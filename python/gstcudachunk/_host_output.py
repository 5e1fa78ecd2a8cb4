"""A result of `apply` on the host."""

import ctypes
import math
import mmap
from typing import Any

import numpy as np
import numpy.typing as npt

from ._element import Element
from ._native import Owned, call, gst, library, own
from ._output import Output, numpy_item
from ._tensor import Tensor

# A result of up to so many bytes is an ordinary array, whose pages the allocator often has ready.
_SMALL = 2 << 20

# Untouched pages cost nothing, so a larger one starts with so many.
_FIRST_ROOM = 64 << 20


class HostOutput(Output):
    """The library copies chunks to their place by itself, for as long as they are like the last."""

    def __init__(self, out: Any) -> None:
        super().__init__(out)
        self._target = out.detach().numpy() if hasattr(out, "detach") else out
        self._room: mmap.mmap | npt.NDArray[np.uint8] = np.empty(0, np.uint8)
        self._address = self._size = 0
        self._filled = ctypes.c_size_t()
        self._caps: Owned | None = None

    def collect(self, sink: Element, wait: int) -> bool:
        size = self._size if self._caps else self._filled.value
        misfit = call(
            library.cudachunk_python_collect,
            *(sink, self._caps, self._address, size, ctypes.byref(self._filled), wait),
        )
        if misfit:
            self._add(own(misfit))
        return bool(misfit)

    def _add(self, sample: Owned) -> None:
        dtype, item = numpy_item(*self._note_sample(sample))
        buffer = gst.gst_sample_get_buffer(sample)
        first, end = self._filled.value, self._filled.value + gst.gst_buffer_get_size(buffer)
        each = math.prod(item) * dtype.itemsize
        if self._out is None:
            self._grow_to(end)
        else:
            self._check_item(item)
            self._check_room(end // each)
            self._point_to_out(dtype)
        if self._address:
            call(library.cudachunk_python_copy, buffer, self._address + first)
            self._caps = own(gst.gst_mini_object_ref(gst.gst_sample_get_caps(sample)))
        else:
            self._target[first // each : end // each] = np.asarray(Tensor._of(sample)).reshape(
                -1, *item
            )
        self._filled.value = end

    def _point_to_out(self, dtype: np.dtype[Any]) -> None:
        target = self._target
        if not np.can_cast(dtype, target.dtype) and (dtype.char, target.dtype.char) != ("B", "?"):
            raise TypeError(f"The result is {dtype}, which out's {target.dtype} cannot hold.")
        if (
            type(target) in (np.ndarray, np.memmap)
            and target.flags.c_contiguous
            and target.dtype == dtype
        ):
            self._address, self._size = target.ctypes.data, target.nbytes

    def _grow_to(self, size: int) -> None:
        if size <= self._size:
            return
        if size <= _SMALL and not self._size:
            self._room = np.empty(size, np.uint8)
        else:
            self._map(max(size + size // 2, _FIRST_ROOM))
        array = np.frombuffer(self._room, np.uint8)
        self._address, self._size = array.ctypes.data, array.size

    def _map(self, size: int) -> None:
        """When a map grows the kernel moves its pages, so nothing is copied."""
        try:
            if isinstance(self._room, mmap.mmap):
                self._room.resize(size)
                return
            room = mmap.mmap(-1, size, mmap.MAP_PRIVATE)
        except OSError as error:
            raise MemoryError(
                "The result does not fit in memory. Give a memory map as out."
            ) from error
        room.write(self._room.data)
        self._room = room

    def result(self) -> Any:
        assert self._items is not None
        dtype, item = numpy_item(*self._items)
        size = self._filled.value
        count = size // (math.prod(item) * dtype.itemsize)
        if self._out is not None:
            self._check_full(count)
            return self._out
        if isinstance(self._room, mmap.mmap):
            self._room.resize(size)
        array: npt.NDArray[Any] = np.ndarray((count, *item), dtype, self._room)
        return array.copy() if size <= _SMALL and isinstance(self._room, mmap.mmap) else array
