"""A GstElement, without PyGObject."""

import ctypes
import functools
import os
from typing import Any, NamedTuple

from ._native import Owned, gst, own, own_object, take_text

# Of GstFormat.
BYTES = 2
TIME = 3


class Stats(NamedTuple):
    """What a stage has done. `gpu_time` is how long its stream worked, in nanoseconds."""

    backend: str
    chunks: int
    bytes: int
    gpu_time: int


class _Instance(ctypes.Structure):
    """The public start of a GstObject."""

    _fields_ = (
        ("klass", ctypes.c_void_p),
        ("references", ctypes.c_uint),
        ("data", ctypes.c_void_p),
        ("lock", ctypes.c_void_p),
        ("name", ctypes.c_void_p),
        ("parent", ctypes.c_void_p),
        ("flags", ctypes.c_uint32),
    )


_SINK_FLAG = 1 << 5
_SOURCE_FLAG = 1 << 6


class Element:
    def __init__(self, owned: Owned) -> None:
        self._as_parameter_ = owned
        self._instance = _Instance.from_address(owned.address)

    @functools.cached_property
    def name(self) -> str:
        return take_text(gst.gst_object_get_name(self))

    @functools.cached_property
    def type(self) -> str:
        """As "GstAppSink"."""
        return str(gst.g_type_name_from_instance(self).decode())

    @property
    def is_sink(self) -> bool:
        """A bin is one if it holds one. The same goes for the next."""
        return bool(self._instance.flags & _SINK_FLAG)

    @property
    def is_source(self) -> bool:
        return bool(self._instance.flags & _SOURCE_FLAG)

    @property
    def is_stage(self) -> bool:
        return self.is_a(gst.g_type_from_name(b"GstCudaChunkStage"))

    def is_a(self, gtype: int) -> bool:
        return bool(gst.g_type_check_instance_is_a(self, gtype))

    def descendants(self) -> list["Element"]:
        """In the order in which they were added."""
        if not self.is_a(gst.gst_bin_get_type()):
            return []
        newest_first = range(gst.gst_child_proxy_get_children_count(self))
        children = (
            Element(own_object(gst.gst_child_proxy_get_child_by_index(self, index)))
            for index in reversed(newest_first)
        )
        return [each for child in children for each in (child, *child.descendants())]

    def has(self, name: str) -> bool:
        return bool(gst.g_object_class_find_property(self._instance.klass, name.encode()))

    def get(self, name: str, kind: Any) -> Any:
        """`kind` is the property's type in ctypes."""
        value = kind()
        gst.g_object_get(self, name.encode(), ctypes.byref(value), None)
        return value.value

    def get_text(self, name: str) -> str:
        return take_text(self.get(name, ctypes.c_void_p))

    def set(self, name: str, value: object) -> None:
        gst.gst_util_set_object_arg(self, name.encode(), os.fsencode(str(value)))

    def stats(self) -> Stats:
        fields = Owned(self.get("stats", ctypes.c_void_p), gst.gst_structure_free)

        def number(name: bytes) -> int:
            value = ctypes.c_uint64()
            gst.gst_structure_get_uint64(fields, name, value)
            return value.value

        backend = gst.gst_structure_get_string(fields, b"backend").decode()
        return Stats(backend, number(b"chunks"), number(b"bytes"), number(b"gpu-time"))

    def place(self, unit: int) -> tuple[int, int | None]:
        """The position, or 0, and the duration if it is known."""
        position, duration = ctypes.c_int64(), ctypes.c_int64()
        has_position = gst.gst_element_query_position(self, unit, position)
        has_duration = gst.gst_element_query_duration(self, unit, duration) and duration.value > 0
        done = max(position.value, 0) if has_position else 0
        return done, duration.value if has_duration else None

    def lacks_input(self) -> bool:
        """Whether it has the pad "sink", and that is not linked."""
        pad = gst.gst_element_get_static_pad(self, b"sink")
        return bool(pad) and not gst.gst_pad_is_linked(own_object(pad))

    def links_later(self) -> bool:
        """Whether the parser waits for it to add a pad, as for a demuxer."""
        signal = gst.g_signal_lookup(b"pad-added", gst.g_type_from_name(b"GstElement"))
        return bool(gst.g_signal_has_handler_pending(self, signal, 0, True))

    def input_caps(self) -> str:
        """Empty before any have come."""
        caps = gst.gst_pad_get_current_caps(
            own_object(gst.gst_element_get_static_pad(self, b"sink"))
        )
        return take_text(gst.gst_caps_to_string(own(caps))) if caps else ""

    def emit(self, signal: str, *arguments: object) -> None:
        """For those of appsrc, whose result is of no use: the bus tells of any failure."""
        gst.g_signal_emit_by_name(self, signal.encode(), *arguments, ctypes.byref(ctypes.c_int()))

    def wake(self) -> None:
        """For an appsink from which nothing has come for a while.

        An error follows a drain query. That of GStreamer 1.28 waits for the preroll buffer too, and
        is not told when a pull lets go of that. A new limit makes it look again.
        """
        most = self.get("max-buffers", ctypes.c_uint)
        self.set("max-buffers", most + 1)
        self.set("max-buffers", most)

    def pull_sample(self, wait: int) -> Owned | None:
        """Of an appsink. It waits for so many nanoseconds at most."""
        sample = ctypes.c_void_p()
        gst.g_signal_emit_by_name(
            self, b"try-pull-sample", ctypes.c_uint64(wait), ctypes.byref(sample)
        )
        return own(sample.value) if sample.value else None
