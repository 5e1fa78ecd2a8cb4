"""GStreamer through PyGObject, and libgstcudachunk through ctypes."""

import atexit
import ctypes
import functools
import importlib.util
import os
from collections.abc import Callable
from ctypes import POINTER, c_char_p, c_double, c_int, c_int64, c_size_t, c_uint, c_uint64, c_void_p
from typing import Any

import gi

from ._errors import Error

# GStreamer may bring libunwind into the global scope. The library's exceptions would then go
# through that, and end the process if SciPy or another module has bound libstdc++ to this unwinder.
ctypes.CDLL("libgcc_s.so.1", ctypes.RTLD_GLOBAL)

gi.require_version("Gst", "1.0")
from gi.repository import GLib, Gst  # noqa: E402

__all__ = ["CPU", "CUDA", "Frame", "GLib", "Gst", "address", "call", "empty_cache", "library"]

# DLPack's device types.
CPU = 1
CUDA = 2


class _GError(ctypes.Structure):
    _fields_ = (("domain", c_uint), ("code", c_int), ("message", c_char_p))


class _View(ctypes.Structure):
    _fields_ = (
        ("data", c_void_p),
        ("size", c_size_t),
        ("device_id", c_int),
        ("type", c_char_p),
        ("n_dims", c_uint),
        ("shape", POINTER(c_int64)),
        ("strides", POINTER(c_int64)),
    )


class Frame(ctypes.Structure):
    _fields_ = (
        ("source", c_uint),
        ("clip_length", c_uint),
        ("number", c_uint64),
        ("time", c_uint64),
        ("width", c_int),
        ("height", c_int),
        ("scale_x", c_double),
        ("scale_y", c_double),
        ("offset_x", c_int),
        ("offset_y", c_int),
    )


class Library:
    """The functions that the package needs. All but three release the GIL."""

    def __init__(self, name: str) -> None:
        free, holding = ctypes.CDLL(name), ctypes.PyDLL(name)
        error, view, pointer = POINTER(POINTER(_GError)), POINTER(_View), c_void_p

        def declare(function: Any, result: Any, *arguments: Any) -> Callable[..., Any]:
            function.restype, function.argtypes = result, arguments
            declared: Callable[..., Any] = function
            return declared

        self.borrow = declare(
            free.gst_cuda_chunk_borrow, view, pointer, pointer, c_int, pointer, error
        )
        self.hand_back = declare(free.gst_cuda_chunk_hand_back, c_int, view, error)
        self.frame_times = declare(
            free.gst_cuda_chunk_get_frame_times, POINTER(c_uint64), pointer, POINTER(c_uint)
        )
        self.frame = declare(holding.gst_cuda_chunk_get_frame, POINTER(Frame), pointer, c_uint)
        self.empty_cache = declare(free.gst_cuda_chunk_empty_cache, c_size_t)
        self.lend = declare(
            free.cudachunk_python_lend, pointer, pointer, pointer, c_int, pointer, error
        )
        self.capsule = declare(
            holding.cudachunk_python_capsule, ctypes.py_object, pointer, c_int, c_int
        )
        self.stream = declare(free.cudachunk_python_stream, pointer, c_int, error)
        self.adopt = declare(
            holding.cudachunk_python_adopt, pointer, ctypes.py_object, pointer, error
        )
        self.free = declare(free.g_free, None, pointer)
        self.free_error = declare(free.g_error_free, None, POINTER(_GError))
        if (onnx := importlib.util.find_spec("onnxruntime")) and onnx.origin:
            name_folder = declare(free.cudachunk_python_onnxruntime, None, c_char_p)
            name_folder(os.fsencode(os.path.dirname(onnx.origin)))
        finalize = declare(free.cudachunk_python_exit, None)
        atexit.register(finalize)
        # A child may inherit the lock that it takes, from a thread that the child does not have.
        os.register_at_fork(after_in_child=lambda: atexit.unregister(finalize))


@functools.cache
def library() -> Library:
    """Starts GStreamer. The plugin brings the library, so the two always match."""
    if not Gst.is_initialized():
        Gst.init([])
    if Gst.Plugin.load_by_name("cudachunk") is None:
        raise Error(
            "GStreamer does not find the plugin cudachunk. Install gst-cudachunk, "
            "and add its gstreamer-1.0 folder to GST_PLUGIN_PATH."
        )
    # Otherwise stock nvcodec takes the short names as soon as one of its decoders is made.
    Gst.Plugin.load_by_name("cudachunknames")
    return Library("libgstcudachunk-1.0.so.0")


def call(function: Callable[..., Any], *arguments: object) -> Any:
    """Calls a function whose last parameter is a GError**, and raises that error."""
    error = POINTER(_GError)()
    result = function(*arguments, ctypes.byref(error))
    if error:
        text = error.contents.message.decode()
        library().free_error(error)
        raise Error(text)
    return result


def empty_cache() -> int:
    """Frees what the process keeps for its next pipeline, and returns about how many bytes."""
    return int(library().empty_cache())


def address(boxed: object) -> int | None:
    """The C address of a Gst.Buffer or Gst.Caps, which PyGObject gives only as its hash."""
    return None if boxed is None else int(gi._gi.Boxed.__hash__(boxed))
