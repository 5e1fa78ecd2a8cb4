"""The result of `apply`, gathered from an appsink."""

import abc
import types
from typing import Any

import numpy as np
import numpy.typing as npt

from ._buffers import describe, gpu_of, numpy_type
from ._element import Element
from ._errors import Error
from ._native import Owned, gst, take_text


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


def numpy_item(kind: str, item: tuple[int, ...]) -> tuple[np.dtype[Any], tuple[int, ...]]:
    """Integer I/Q gains an axis for its parts."""
    dtype = numpy_type(kind)
    return dtype, item if dtype.name == kind else (*item, 2)


def check_out(out: Any, x: Any) -> None:
    """What can be known before the first result."""
    if not hasattr(out, "__setitem__") or not len(getattr(out, "shape", ())):
        raise TypeError(f"out must be an array with an axis, not {type(out).__name__}.")
    if isinstance(out, np.ndarray) and not out.flags.writeable:
        raise ValueError("out is read-only.")
    if gpu_of(out) is None and str(getattr(out, "dtype", "")) == "torch.bfloat16":
        raise TypeError("On the host, out cannot be bfloat16, which NumPy lacks. Use float32.")
    first, second = _addresses_of(x), _addresses_of(out)
    if first is None or second is None or not np.shares_memory(first, second):
        return
    # In the same place, an item is read before its result is written.
    if (
        any(getattr(first, name) != getattr(second, name) for name in ("shape", "strides"))
        or first.ctypes.data != second.ctypes.data
    ):
        raise ValueError("out overlaps the input, and is not the same array.")


def _addresses_of(array: Any) -> npt.NDArray[Any] | None:
    """An array with the same places in memory, which must not be read: they may be on a GPU."""
    if isinstance(array, np.ndarray):
        return array
    if hasattr(array, "element_size"):  # PyTorch's.
        size = array.element_size()
        start, strides = array.data_ptr(), tuple(size * stride for stride in array.stride())
    elif hasattr(array, "__cuda_array_interface__"):
        layout = array.__cuda_array_interface__
        size, start, strides = array.dtype.itemsize, layout["data"][0], layout.get("strides")
    else:
        return None
    if not start:
        return None
    layout = {
        "shape": tuple(array.shape),
        "typestr": f"|V{size}",
        "data": (start, True),
        "strides": strides,
        "version": 3,
    }
    return np.asarray(types.SimpleNamespace(__array_interface__=layout))
