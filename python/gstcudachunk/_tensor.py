"""A buffer as a DLPack producer."""

import ctypes
import functools
from typing import TYPE_CHECKING, Any, NamedTuple, NoReturn

import numpy as np
import numpy.typing as npt

from ._buffers import numpy_type
from ._frames import Placement, items_of
from ._native import CPU, CUDA, Owned, call, gst, library, own
from ._pygobject import bindings, unwrap, wrap_sample
from ._signatures import Buffer

if TYPE_CHECKING:
    from gi.repository import Gst

_NO_TIME = 2**64 - 1
_UNORDERED = -1
_LEGACY_DEFAULT_STREAM = 1


class _Description(NamedTuple):
    shape: tuple[int, ...]
    dtype: str
    device: int | None
    data_ptr: int


class Tensor:
    """A buffer for `torch.from_dlpack`, `cupy.from_dlpack` or, on the host, `numpy.asarray`.

    Attributes:
        device: the CUDA index of the GPU, or None for the host.
    """

    device: int | None

    def __init__(self, sample: "Gst.Sample") -> None:
        if not isinstance(sample, bindings().Sample):
            raise TypeError(f"A Gst.Sample is needed, not {type(sample).__name__}.")
        self._hold(unwrap(sample))
        self.sample = sample
        self.device = self._description.device

    @classmethod
    def _of(cls, sample: Owned, gpu: int | None = None) -> "Tensor":
        """A caller that knows the `gpu`, or -1 for the host, saves describing the buffer."""
        tensor = cls.__new__(cls)
        tensor._hold(sample)
        tensor.device = tensor._description.device if gpu is None else _device(gpu)
        return tensor

    def _hold(self, sample: Owned) -> None:
        self._sample = sample
        self._buffer: int = gst.gst_sample_get_buffer(sample)
        self._caps: int | None = gst.gst_sample_get_caps(sample)
        if not self._buffer:
            raise ValueError("The sample has no buffer.")

    @functools.cached_property
    def _description(self) -> _Description:
        borrowed = call(library.gst_cuda_chunk_borrow, self._buffer, self._caps, 0, None)
        view = borrowed.contents
        description = _Description(
            tuple(view.shape[: view.n_dims]),
            view.type.decode(),
            _device(view.device_id),
            view.data or 0,
        )
        call(library.gst_cuda_chunk_hand_back, borrowed)
        return description

    @property
    def shape(self) -> tuple[int, ...]:
        """The extents, outermost first. DLPack adds a last axis of 2 for integer I/Q."""
        return self._description.shape

    @property
    def dtype(self) -> str:
        """The sample type as in caps, such as "float16"."""
        return self._description.dtype

    @property
    def data_ptr(self) -> int:
        """The address of the first sample."""
        return self._description.data_ptr

    @functools.cached_property
    def sample(self) -> "Gst.Sample":
        """It needs PyGObject."""
        return wrap_sample(self._sample)

    @functools.cached_property
    def timestamps(self) -> tuple[Any, ...]:
        """The PTS in ns of each frame of a batch, else of the buffer; None if unset.

        For clips, it has a tuple for each.
        """
        count = ctypes.c_uint()
        times = library.gst_cuda_chunk_get_frame_times(self._buffer, count)
        if not count.value:
            return (_time(Buffer.from_address(self._buffer).pts),)
        if (items := items_of(self._buffer)) and items[0][0].clip_length:
            return tuple(tuple(_time(frame.time) for frame in clip) for clip in items)
        return tuple(map(_time, times[: count.value]))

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

    def __reduce__(self) -> NoReturn:
        raise TypeError(
            "A Tensor cannot be pickled or copied, because its memory belongs to a pipeline of "
            "this process. Clone it first, as by torch.from_dlpack(tensor).clone()."
        )

    def __array__(self, dtype: npt.DTypeLike = None, copy: bool | None = None) -> npt.NDArray[Any]:
        """The values of a tensor on the host, without a copy unless one is asked for."""
        if self.device is not None:
            raise TypeError(
                f"{self!r} lies on a GPU, so NumPy cannot read it. Use torch.from_dlpack or "
                "cupy.from_dlpack, or put cudadownload before this point of the line."
            )
        numpy_type(self.dtype)
        values = np.from_dlpack(self)
        if copy is False and dtype is not None and np.dtype(dtype) != values.dtype:
            raise ValueError(f"{self!r} cannot become {np.dtype(dtype)} without a copy.")
        return values.astype(values.dtype if dtype is None else dtype, copy=bool(copy))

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
        buffer = own(gst.gst_buffer_copy_deep(self._buffer)) if copy else self._buffer
        ordered = stream != _UNORDERED
        loan = call(library.cudachunk_python_lend, buffer, self._caps, ordered, max(stream, 0))
        versioned = max_version is not None and max_version[0] >= 1
        return library.cudachunk_python_capsule(loan, versioned, bool(copy))


def _device(gpu: int) -> int | None:
    return gpu if gpu >= 0 else None


def _time(time: int) -> int | None:
    return None if time == _NO_TIME else time


def from_sample(sample: "Gst.Sample") -> Tensor:
    """Any sample as a tensor, in our device memory, nvcodec's or system memory."""
    return Tensor(sample)
