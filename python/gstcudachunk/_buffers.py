"""A DLPack tensor as a buffer."""

import contextlib
import re
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple, NoReturn, TypeVar

import numpy as np
import numpy.typing as npt

from ._errors import Error
from ._native import CUDA, Owned, call, gst, library, own, take_text
from ._pygobject import address, bindings

if TYPE_CHECKING:
    from gi.repository import Gst

_CUDA_MANAGED = 13

T = TypeVar("T")

# Producers from before DLPack 1.0. They are asked only once, because NumPy 1 swallows a Ctrl-C that
# comes while it words its refusal.
_unversioned: set[type] = set()


class Array(NamedTuple):
    """A dense array in a buffer, with its type as caps name it."""

    buffer: Owned
    type: str
    shape: tuple[int, ...]
    gpu: int | None


def to_sample(tensor: Any) -> "Gst.Sample":
    """The tensor with its `tensor/strided` caps, for appsrc's `push-sample`. It needs PyGObject.

    The buffer shares the tensor's memory and keeps it alive. No element writes to it.
    """
    module = bindings()
    buffer = module.Buffer.new()
    caps = module.Caps.from_string(_append(tensor, address(buffer)))
    return module.Sample.new(buffer, caps, None, None)


def to_buffer(tensor: Any) -> "Gst.Buffer":
    """The same without caps, for an appsrc that has its own. Its timestamps can be set."""
    buffer = bindings().Buffer.new()
    _append(tensor, address(buffer))
    return buffer


def adopt(tensor: Any, *, copy: bool = True) -> Array:
    """Shares a tensor's memory, or, if it may, that of a dense copy."""
    buffer = own(gst.gst_buffer_new())
    kind, shape = describe(_append(plain(tensor), buffer.address, copy=copy))
    return Array(buffer, kind, shape, gpu_of(tensor))


def describe(caps: str) -> tuple[str, tuple[int, ...]]:
    """The type and the dims in the caps of a tensor."""
    kind, dims = (
        re.findall(field, caps)[0] for field in (r"type=(?:\(string\))?(\w+)", r"dims=[^<]*<(.*?)>")
    )
    return kind, tuple(map(int, re.findall(r"\d+", dims)))


def numpy_type(kind: str) -> np.dtype[Any]:
    """That of a sample type; of integer I/Q, that of its parts."""
    if kind == "bfloat16":
        raise TypeError(
            "NumPy has no bfloat16. Convert it, as by cudachunkmap expr=x type=float32."
        )
    return np.dtype(re.sub("^c(?=u?int)", "", kind))


def native_type(dtype: npt.DTypeLike, role: str) -> np.dtype[Any]:
    """The type in which an array's values travel. `role` starts a sentence."""
    dtype = np.dtype(dtype)
    if dtype.kind not in "biufc" or dtype.char in "gG":
        raise TypeError(
            f"{role} has the type {dtype}. It must be bool, an integer, a float of 16 to 64 bits, "
            "complex64 or complex128."
        )
    return np.dtype("uint8" if dtype.kind == "b" else dtype.name)


def native_values(values: Any, role: str) -> npt.NDArray[Any]:
    """A plain NumPy array of that type, which is a copy only if it must be."""
    if hasattr(values, "mask") and np.ma.is_masked(values):
        raise ValueError(f"{role} has masked values, and the mask would be lost. Use its filled().")
    array = np.asarray(values)
    return array.astype(native_type(array.dtype, role), copy=False)


def to_host(tensor: Any) -> npt.NDArray[Any]:
    """A copy of a tensor on any device. It waits for the values."""
    array = adopt(tensor)
    values = np.empty(array.shape, numpy_type(array.type))
    call(library.cudachunk_python_copy, array.buffer, values.ctypes.data)
    return values.reshape(getattr(tensor, "shape", array.shape))


def gpu_of(tensor: Any) -> int | None:
    """The CUDA index of the GPU that it lies on; None for anything else."""
    if not hasattr(tensor, "__dlpack_device__"):
        return None
    kind, index = tensor.__dlpack_device__()
    return int(index) if kind in (CUDA, _CUDA_MANAGED) else None


def plain(tensor: Any) -> Any:
    """PyTorch exports no tensor with a gradient, and would forget a sign that is pending."""
    if not hasattr(tensor, "resolve_conj"):
        return tensor
    return (tensor.detach() if tensor.requires_grad else tensor).resolve_conj().resolve_neg()


def export(
    tensor: Any, stream: int | None, consume: Callable[[object], T | None], *, copy: bool = True
) -> T:
    """Gives `consume` a capsule, ordered on `stream`. If that returns nothing, the tensor was not
    dense, and it gets one of a dense copy."""
    options = {} if stream is None else {"stream": stream}
    # PyTorch's name for a dense copy, then NumPy's and CuPy's.
    make_dense = getattr(tensor, "contiguous", None) or getattr(tensor, "copy", None)
    if not copy:
        make_dense = _refuse_copy
    try:
        consumed = consume(_capsule_of(tensor, options))
    except BufferError:  # Before DLPack 1.0, read-only arrays could not be exported.
        if make_dense is None:
            raise
        consumed = None
    if not consumed and make_dense is not None:
        consumed = consume(_capsule_of(make_dense(), options))
    if not consumed:
        raise Error(
            "The tensor is not dense in row-major order, and has no contiguous() or copy(). "
            "Pass it through a framework's from_dlpack; of our own Tensor, push its sample."
        )
    return consumed


def _capsule_of(producer: Any, options: dict[str, int]) -> object:
    if type(producer) not in _unversioned:
        with contextlib.suppress(TypeError):
            return producer.__dlpack__(max_version=(1, 0), **options)
    capsule = producer.__dlpack__(**options)
    _unversioned.add(type(producer))
    return capsule


def _refuse_copy() -> NoReturn:
    raise ValueError("On a GPU, out must be contiguous.")


def _append(tensor: Any, buffer: int, *, copy: bool = True) -> str:
    """Returns the caps."""
    if not hasattr(tensor, "__dlpack__"):
        raise TypeError(f"{type(tensor).__name__} is no DLPack tensor: it lacks __dlpack__.")
    gpu = gpu_of(tensor)
    stream = None if gpu is None else call(library.cudachunk_python_stream, gpu)
    return take_text(
        export(
            tensor,
            stream,
            lambda capsule: call(library.cudachunk_python_adopt, capsule, buffer),
            copy=copy,
        )
    )
