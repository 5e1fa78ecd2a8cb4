"""A result of `apply` on a GPU."""

import ctypes
from typing import Any

import numpy as np

from ._buffers import Array, adopt
from ._element import Element
from ._native import Owned, call, gst, library, own, own_object
from ._output import Output, numpy_item, stream_caps
from ._tensor import Tensor

# Chunks are joined once they have so many bytes, so that their blocks can be reused.
_JOINED = 64 << 20

# Of the C API.
_DEVICE_SPACE = 0
_HOST_BACK_END = -2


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
            dtype, item = numpy_item(kind, item)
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
            dtype, item = numpy_item(*self._items)
            return np.empty((0, *item), dtype)
        whole = self._joined[0] if len(self._joined) == 1 else self._whole_of(self._joined)
        caps = own(gst.gst_caps_from_string(stream_caps(*self._items, on_gpu=True).encode()))
        return Tensor._of(own(gst.gst_sample_new(whole, caps, None, None)))


def _join(to: Owned, offset: int, parts: list[Owned]) -> None:
    addresses = (ctypes.c_void_p * len(parts))(*(part.address for part in parts))
    call(library.cudachunk_python_join, to, offset, addresses, len(parts))
