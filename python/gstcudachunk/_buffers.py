"""A DLPack tensor as a buffer."""

import ctypes
from typing import Any

from ._errors import Error
from ._native import CUDA, Gst, address, call, library

_CUDA_MANAGED = 13


def to_sample(tensor: Any) -> Gst.Sample:
    """The tensor with its `tensor/strided` caps, for appsrc's `push-sample`.

    The buffer shares the tensor's memory and keeps it alive. No element writes to it.
    """
    return Gst.Sample.new(*_convert(tensor), None, None)


def to_buffer(tensor: Any) -> Gst.Buffer:
    """The same without caps, for an appsrc that has its own. Its timestamps can be set."""
    return _convert(tensor)[0]


def _convert(tensor: Any) -> tuple[Gst.Buffer, Gst.Caps]:
    if not hasattr(tensor, "__dlpack__"):
        raise TypeError(f"{type(tensor).__name__} is no DLPack tensor: it lacks __dlpack__.")
    # PyTorch's name for a dense copy, then NumPy's and CuPy's.
    make_dense = getattr(tensor, "contiguous", None) or getattr(tensor, "copy", None)
    try:
        converted = _adopt(tensor)
    except BufferError:  # Before DLPack 1.0, read-only arrays could not be exported.
        if make_dense is None:
            raise
        converted = None
    if converted is None and make_dense is not None:
        converted = _adopt(make_dense())
    if converted is None:
        raise Error(
            "The tensor is not dense in row-major order, and has no contiguous() or copy(). "
            "Pass it through a framework's from_dlpack; of our own Tensor, push its sample."
        )
    return converted


def _adopt(tensor: Any) -> tuple[Gst.Buffer, Gst.Caps] | None:
    native = library()
    kind, index = tensor.__dlpack_device__()
    options = {"stream": call(native.stream, index)} if kind in (CUDA, _CUDA_MANAGED) else {}
    try:
        capsule = tensor.__dlpack__(max_version=(1, 0), **options)
    except TypeError:  # A producer from before DLPack 1.0.
        capsule = tensor.__dlpack__(**options)
    buffer = Gst.Buffer.new()
    text = call(native.adopt, capsule, address(buffer))
    if text is None:
        return None
    caps = ctypes.string_at(text).decode()
    native.free(text)
    return buffer, Gst.Caps.from_string(caps)
