"""A buffer as a DLPack producer."""

import ctypes
from typing import Any

from ._frames import Placement, items_of
from ._native import CPU, CUDA, Gst, address, call, library

_UNORDERED = -1
_LEGACY_DEFAULT_STREAM = 1


class Tensor:
    """A Gst.Sample for `torch.from_dlpack`, `cupy.from_dlpack` or `numpy.from_dlpack`.

    Attributes:
        sample: the Gst.Sample.
        shape: the extents, outermost first. DLPack adds a last axis of 2 for integer I/Q.
        dtype: the sample type as in caps, such as "float16".
        device: the CUDA index of the GPU, or None for the host.
        data_ptr: the address of the first sample.
        timestamps: the PTS in ns of each frame of a batch, else of the buffer; None if unset.
            For clips, it has a tuple for each.
    """

    def __init__(self, sample: Gst.Sample) -> None:
        native = library()
        if not isinstance(sample, Gst.Sample):
            raise TypeError(f"A Gst.Sample is needed, not {type(sample).__name__}.")
        self.sample = sample
        self._buffer, self._caps = sample.get_buffer(), sample.get_caps()
        if self._buffer is None:
            raise ValueError("The sample has no buffer.")

        borrowed = call(native.borrow, address(self._buffer), address(self._caps), 0, None)
        view = borrowed.contents
        self.shape: tuple[int, ...] = tuple(view.shape[: view.n_dims])
        self.dtype: str = view.type.decode()
        self.device: int | None = view.device_id if view.device_id >= 0 else None
        self.data_ptr: int = view.data or 0
        call(native.hand_back, borrowed)

        count = ctypes.c_uint()
        frames = native.frame_times(address(self._buffer), ctypes.byref(count))
        times = frames[: count.value] if count.value else [self._buffer.pts]
        self.timestamps: tuple[Any, ...] = tuple(map(_time, times))
        if (first := native.frame(address(self._buffer), 0)) and first.contents.clip_length:
            clips = items_of(self._buffer)
            self.timestamps = tuple(tuple(_time(frame.time) for frame in clip) for clip in clips)

    @property
    def sources(self) -> tuple[int, ...]:
        """For each item of a batch, the index of its path in `videos`, or the number of its pad."""
        return tuple(item[0].source for item in items_of(self._buffer))

    @property
    def numbers(self) -> tuple[Any, ...]:
        """Each frame's number in its source, from 0. For clips, it has a tuple for each."""
        return tuple(
            tuple(frame.number for frame in item) if item[0].clip_length else item[0].number
            for item in items_of(self._buffer)
        )

    @property
    def placements(self) -> tuple[Placement, ...]:
        """How each frame was scaled and moved. Of a clip, that is its first."""
        return tuple(
            Placement(*(getattr(item[0], name) for name in Placement._fields))
            for item in items_of(self._buffer)
        )

    def __len__(self) -> int:
        return self.shape[0]

    def __repr__(self) -> str:
        return f"Tensor(shape={self.shape}, dtype={self.dtype}, device={self.device})"

    def __dlpack_device__(self) -> tuple[int, int]:
        return (CPU, 0) if self.device is None else (CUDA, self.device)

    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        """Makes `stream` wait for the data, and the memory's next use wait for `stream`."""
        if dl_device is not None and tuple(dl_device) != self.__dlpack_device__():
            raise BufferError(
                f"{self!r} cannot be exported to the DLPack device {tuple(dl_device)}. "
                "For the host, end the pipeline with cudadownload."
            )
        if stream is None or self.device is None:
            stream = _LEGACY_DEFAULT_STREAM
        elif isinstance(stream, bool) or not isinstance(stream, int):
            raise TypeError(f"stream must be an int or None, not {type(stream).__name__}.")
        elif stream == 0 or stream < _UNORDERED:
            raise ValueError(
                f"stream={stream} is no CUDA stream in DLPack. Use 1 for the legacy default "
                "stream, 2 for the per-thread one, a handle, or -1 for no ordering."
            )
        native = library()
        buffer = self._buffer.copy_deep() if copy else self._buffer
        ordered = stream != _UNORDERED
        loan = call(native.lend, address(buffer), address(self._caps), ordered, max(stream, 0))
        return native.capsule(loan, max_version is not None and max_version[0] >= 1, bool(copy))


def _time(time: int) -> int | None:
    return None if time == Gst.CLOCK_TIME_NONE else time


def from_sample(sample: Gst.Sample) -> Tensor:
    """Any sample as a tensor, in our device memory, nvcodec's or system memory."""
    return Tensor(sample)
