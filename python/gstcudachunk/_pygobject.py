"""Gst objects, for programs that have PyGObject. Nothing else in the package needs it."""

import contextlib
import importlib
from typing import Any

from ._errors import Error
from ._loading import load
from ._native import Owned, gst, own

# A program may import Gst after this package, without naming a version itself. Without PyGObject,
# any folder named gi beside the program is imported in its place, and lacks the function.
with contextlib.suppress(ImportError, AttributeError, ValueError):
    importlib.import_module("gi").require_version("Gst", "1.0")


def bindings() -> Any:
    """The module Gst, started."""
    load()
    try:
        module = importlib.import_module("gi.repository.Gst")
    except (ImportError, ValueError) as error:
        raise Error(
            f"Gst objects need PyGObject and GStreamer's typelib ({error}). On Debian and Ubuntu, "
            "they are python3-gi and gir1.2-gstreamer-1.0."
        ) from None
    return module


def address(boxed: object) -> int:
    """The C address of a Gst.Buffer or the like, which PyGObject gives only as its hash."""
    return int(importlib.import_module("gi._gi").Boxed.__hash__(boxed))


def unwrap(boxed: object) -> Owned:
    return own(gst.gst_mini_object_ref(address(boxed)))


def wrap_sample(sample: Owned) -> Any:
    """PyGObject takes no pointer, but it gives what a GValue holds."""
    kind = bindings().Sample
    value = importlib.import_module("gi.repository.GObject").Value(kind.__gtype__)
    gst.g_value_set_boxed(address(value), sample)
    return value.get_value()
