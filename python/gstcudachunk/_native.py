"""GStreamer and libgstcudachunk, through ctypes."""

import ctypes
import functools
import operator
import os
from collections.abc import Callable
from typing import Any

from . import _signatures
from ._errors import Error

# GStreamer may bring libunwind into the global scope. The library's exceptions would then go
# through that, and end the process if SciPy or another module has bound libstdc++ to this unwinder.
ctypes.CDLL("libgcc_s.so.1", ctypes.RTLD_GLOBAL)

# DLPack's device types.
CPU = 1
CUDA = 2


class Functions:
    """Those of a shared library, which is opened when the first is needed."""

    def __init__(self, soname: str, signatures: _signatures.Signatures) -> None:
        self.soname = soname
        self._signatures = signatures

    def is_loaded(self) -> bool:
        try:
            ctypes.CDLL(self.soname, os.RTLD_NOLOAD)
        except OSError:
            return False
        return True

    def __getattr__(self, name: str) -> Callable[..., Any]:
        if name not in self._signatures:
            raise AttributeError(name)
        loader = ctypes.PyDLL if name in _signatures.HOLD_THE_GIL else ctypes.CDLL
        function = getattr(loader(self.soname), name, None)
        if function is None:
            raise Error(
                f"The {self.soname} that this process has loaded is older than the package, and "
                f"lacks {name}. Update its installation, or remove it."
            )
        function.restype, *parameters = self._signatures[name]
        function.argtypes = parameters
        declared: Callable[..., Any] = function
        setattr(self, name, declared)
        return declared


gst = Functions("libgstreamer-1.0.so.0", _signatures.GSTREAMER)
library = Functions("libgstcudachunk-1.0.so.0", _signatures.LIBRARY)


class Owned:
    """One reference to a C object. ctypes takes it in place of the pointer."""

    __slots__ = ("_as_parameter_", "_unref", "address")

    # It runs no Python code, in which Ctrl-C would be raised, and then ignored.
    __del__ = property(operator.attrgetter("_unref"))

    def __init__(self, address: int, unref: Callable[[int], object]) -> None:
        self._unref = functools.partial(unref, address)
        self.address = address
        self._as_parameter_ = ctypes.c_void_p(address)


def own(mini_object: int) -> Owned:
    """Takes over a reference to a buffer, caps, a sample or a message."""
    return Owned(mini_object, gst.gst_mini_object_unref)


def own_object(gst_object: int) -> Owned:
    return Owned(gst_object, gst.gst_object_unref)


def take_text(address: int | None) -> str:
    """Frees a string of GLib's."""
    text = ctypes.string_at(address).decode(errors="replace") if address else ""
    gst.g_free(address)
    return text


_ErrorPointer = ctypes.POINTER(_signatures.GError)


def call(function: Callable[..., Any], *arguments: object) -> Any:
    """Calls a function whose last parameter is a GError**, and raises that error."""
    error = _ErrorPointer()
    result = function(*arguments, ctypes.byref(error))
    if error:
        text = error.contents.message.decode(errors="replace")
        gst.g_error_free(error)
        raise Error(text)
    return result
