"""The result of `apply`, gathered from an appsink."""

import abc
import ctypes
import math
import mmap
from typing import Any

import numpy as np
import numpy.typing as npt

from ._buffers import Array, adopt, describe, numpy_type
from ._element import Element
from ._errors import Error
from ._native import Owned, call, gst, library, own, own_object, take_text
from ._tensor import Tensor

# A result of up to so many bytes is an ordinary array, whose pages the allocator often has ready.
_SMALL = 2 << 20

# Untouched pages cost nothing, so a larger one starts with so many.
_FIRST_ROOM = 64 << 20

# On a GPU, chunks are joined once they have so many bytes, so that their blocks can be reused.
_JOINED = 64 << 20

# Of the C API.
_DEVICE_SPACE = 0
_HOST_BACK_END = -2


def stream_caps(kind: str, item: tuple[int, ...], on_gpu: bool) -> str:
    dims = ",".join(map(str, (0, *item)))
    return f"tensor/strided{'(memory:CUDAChunk)' if on_gpu else ''},type={kind},dims=<{dims}>"


class Output(abc.ABC):
    def __init__(self, out: Any) -> None:
        self._out = out
        self._items: tuple[str, tuple[int, ...]] | None = None

    @abc.abstractmethod
    def collect(self, sink: Element, wait: int) -> bool:
        """Takes what comes within so many nanoseconds. True if more may be there at once."""

    @abc.abstractmethod
    def result(self) -> Any:
        """After the last item, and note_caps()."""

    def note_caps(self, caps: str) -> tuple[str, tuple[int, ...]]:
        """The type and the shape of an item, which must stay the same."""
        kind, dims = describe(caps)
        items = kind, dims[1:] if dims[0] == 0 or "batched=(boolean)true" in caps else dims
        if self._items not in (None, items):
            raise Error(
                f"The result's items changed from {self._items} to {items}, but an array has one "
                "type and shape. Use pull() for such a line."
            )
        self._items = items
        return items

    def _note_sample(self, sample: Owned) -> tuple[str, tuple[int, ...]]:
        return self.note_caps(take_text(gst.gst_caps_to_string(gst.gst_sample_get_caps(sample))))

    def _check_item(self, item: tuple[int, ...]) -> None:
        if tuple(self._out.shape[1:]) != item:
            raise ValueError(
                f"The result's items have the shape {item}, but out has {tuple(self._out.shape)}."
            )

    def _check_room(self, count: int) -> None:
        if count > self._out.shape[0]:
            raise ValueError(f"The result has more than the {self._out.shape[0]} items of out.")

    def _check_full(self, count: int) -> None:
        if count != self._out.shape[0]:
            raise ValueError(
                f"The result has only {count} items. They are the first of "
                f"out's {self._out.shape[0]}."
            )


def _numpy_item(kind: str, item: tuple[int, ...]) -> tuple[np.dtype[Any], tuple[int, ...]]:
    """Integer I/Q gains an axis for its parts."""
    dtype = numpy_type(kind)
    return dtype, item if dtype.name == kind else (*item, 2)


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
        dtype, item = _numpy_item(*self._note_sample(sample))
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
        if not np.can_cast(dtype, target.dtype, "same_kind"):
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
        dtype, item = _numpy_item(*self._items)
        size = self._filled.value
        count = size // (math.prod(item) * dtype.itemsize)
        if self._out is not None:
            self._check_full(count)
            return self._out
        if isinstance(self._room, mmap.mmap):
            self._room.resize(size)
        array: npt.NDArray[Any] = np.ndarray((count, *item), dtype, self._room)
        return array.copy() if size <= _SMALL and isinstance(self._room, mmap.mmap) else array


class GpuOutput(Output):
    def __init__(self, out: Any) -> None:
        super().__init__(out)
        self._target: Array | None = None if out is None else adopt(out, copy=False)
        self._gpu: int | None = None
        self._chunks: list[Owned] = []
        self._chunk_bytes = 0
        self._joined: list[Owned] = []
        self._filled = 0

    def collect(self, sink: Element, wait: int) -> bool:
        if (sample := sink.pull_sample(wait)) is None:
            return False
        buffer = own(gst.gst_mini_object_ref(gst.gst_sample_get_buffer(sample)))
        if size := gst.gst_buffer_get_size(buffer):
            self._note_sample(sample)
            if not self._filled:
                self._gpu = Tensor._of(sample).device
            self._chunks.append(buffer)
            self._chunk_bytes += size
        if self._chunk_bytes >= _JOINED:
            self._join_chunks()
        return True

    def _join_chunks(self) -> None:
        if self._target is None:
            self._joined.append(self._whole_of(self._chunks))
        else:
            self._check_room(self._count_in_out(self._target, self._filled + self._chunk_bytes))
            _join(self._target.buffer, self._filled, self._chunks)
        self._filled += self._chunk_bytes
        self._chunks, self._chunk_bytes = [], 0

    def _count_in_out(self, target: Array, size: int) -> int:
        assert self._items is not None
        kind, item = self._items
        if kind != "bfloat16":
            dtype, item = _numpy_item(kind, item)
            kind = dtype.name
        self._check_item(item)
        if kind != target.type:
            raise TypeError(f"The result is {kind}, but out is {target.type}.")
        return int(size * target.shape[0] // gst.gst_buffer_get_size(target.buffer))

    def _whole_of(self, parts: list[Owned]) -> Owned:
        device = _HOST_BACK_END if self._gpu is None else self._gpu
        allocator = own_object(call(library.gst_cuda_chunk_allocator_new, device, _DEVICE_SPACE))
        buffer = gst.gst_buffer_new_allocate(
            allocator, sum(map(gst.gst_buffer_get_size, parts)), None
        )
        if not buffer:
            raise MemoryError("The result does not fit on the GPU. Give an array as out.")
        whole = own(buffer)
        _join(whole, 0, parts)
        return whole

    def result(self) -> Any:
        assert self._items is not None
        if self._chunks:
            self._join_chunks()
        if self._target is not None:
            self._check_full(self._count_in_out(self._target, self._filled))
            return self._out
        if not self._joined:
            dtype, item = _numpy_item(*self._items)
            return np.empty((0, *item), dtype)
        whole = self._joined[0] if len(self._joined) == 1 else self._whole_of(self._joined)
        caps = own(gst.gst_caps_from_string(stream_caps(*self._items, on_gpu=True).encode()))
        return Tensor._of(own(gst.gst_sample_new(whole, caps, None, None)))


def _join(to: Owned, offset: int, parts: list[Owned]) -> None:
    addresses = (ctypes.c_void_p * len(parts))(*(part.address for part in parts))
    call(library.cudachunk_python_join, to, offset, addresses, len(parts))
