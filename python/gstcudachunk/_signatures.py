"""The C structures and functions that the package uses."""

import ctypes
from ctypes import POINTER, c_char_p, c_double, c_int, c_int64, c_size_t, c_uint, c_uint64, c_void_p
from typing import Any

# GstMiniObject is private, but of a fixed size.
_MINI_OBJECT = ("mini_object", c_uint64 * 8)


class GError(ctypes.Structure):
    _fields_ = (("domain", c_uint), ("code", c_int), ("message", c_char_p))


class Buffer(ctypes.Structure):
    _fields_ = (_MINI_OBJECT, ("pool", c_void_p), ("pts", c_uint64))


class Message(ctypes.Structure):
    _fields_ = (_MINI_OBJECT, ("type", c_uint), ("timestamp", c_uint64), ("src", c_void_p))


class View(ctypes.Structure):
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


_P, _TEXT, _ERROR = c_void_p, c_char_p, POINTER(POINTER(GError))

# The result, then the parameters. The loader finds GLib's functions through GStreamer.
Signatures = dict[str, tuple[Any, ...]]

GSTREAMER: Signatures = {
    "g_error_free": (None, POINTER(GError)),
    "g_free": (None, _P),
    "g_object_class_find_property": (_P, _P, _TEXT),
    "g_object_get": (None, _P, _TEXT, _P, _P),
    "g_signal_emit_by_name": (None, _P, _TEXT),
    "g_signal_has_handler_pending": (c_int, _P, c_uint, c_uint, c_int),
    "g_signal_lookup": (c_uint, _TEXT, c_size_t),
    "g_type_check_instance_is_a": (c_int, _P, c_size_t),
    "g_type_from_name": (c_size_t, _TEXT),
    "g_type_name_from_instance": (_TEXT, _P),
    "g_value_set_boxed": (None, _P, _P),
    "gst_bin_get_type": (c_size_t,),
    "gst_bin_recalculate_latency": (c_int, _P),
    "gst_buffer_copy_deep": (_P, _P),
    "gst_buffer_copy_region": (_P, _P, c_int, c_size_t, c_size_t),
    "gst_buffer_get_size": (c_size_t, _P),
    "gst_buffer_new": (_P,),
    "gst_buffer_new_allocate": (_P, _P, c_size_t, _P),
    "gst_buffer_new_wrapped_full": (_P, c_int, _P, c_size_t, c_size_t, c_size_t, _P, _P),
    "gst_bus_timed_pop": (_P, _P, c_uint64),
    "gst_caps_from_string": (_P, _TEXT),
    "gst_caps_to_string": (_P, _P),
    "gst_child_proxy_get_child_by_index": (_P, _P, c_uint),
    "gst_child_proxy_get_children_count": (c_uint, _P),
    "gst_element_get_bus": (_P, _P),
    "gst_element_get_static_pad": (_P, _P, _TEXT),
    "gst_element_query_duration": (c_int, _P, c_int, POINTER(c_int64)),
    "gst_element_query_position": (c_int, _P, c_int, POINTER(c_int64)),
    "gst_element_set_state": (c_int, _P, c_int),
    "gst_init_check": (c_int, _P, _P, _ERROR),
    "gst_message_parse_error": (None, _P, _ERROR, _P),
    "gst_message_parse_warning": (None, _P, _ERROR, _P),
    "gst_mini_object_ref": (_P, _P),
    "gst_mini_object_unref": (None, _P),
    "gst_object_get_name": (_P, _P),
    "gst_object_ref_sink": (_P, _P),
    "gst_object_unref": (None, _P),
    "gst_pad_get_current_caps": (_P, _P),
    "gst_pad_is_linked": (c_int, _P),
    "gst_parse_launch_full": (_P, _TEXT, _P, c_int, _ERROR),
    "gst_pipeline_get_type": (c_size_t,),
    "gst_plugin_get_filename": (_TEXT, _P),
    "gst_plugin_load_by_name": (_P, _TEXT),
    "gst_plugin_load_file": (_P, _TEXT, _ERROR),
    "gst_registry_find_plugin": (_P, _P, _TEXT),
    "gst_registry_get": (_P,),
    "gst_resource_error_quark": (c_uint,),
    "gst_sample_get_buffer": (_P, _P),
    "gst_sample_get_caps": (_P, _P),
    "gst_sample_new": (_P, _P, _P, _P, _P),
    "gst_structure_free": (None, _P),
    "gst_structure_get_string": (_TEXT, _P, _TEXT),
    "gst_structure_get_uint64": (c_int, _P, _TEXT, POINTER(c_uint64)),
    "gst_util_set_object_arg": (None, _P, _TEXT, _TEXT),
    "gst_version": (None, _P, _P, _P, _P),
}

LIBRARY: Signatures = {
    "cudachunk_python_adopt": (_P, ctypes.py_object, _P, _ERROR),
    "cudachunk_python_capsule": (ctypes.py_object, _P, c_int, c_int),
    "cudachunk_python_close_calls": (None, _P),
    "cudachunk_python_collect": (_P, _P, _P, _P, c_size_t, _P, c_uint64, _ERROR),
    "cudachunk_python_copy": (c_int, _P, _P, _ERROR),
    "cudachunk_python_doctor": (c_int, _TEXT),
    "cudachunk_python_exit": (None,),
    "cudachunk_python_join": (c_int, _P, c_size_t, _P, c_size_t, _ERROR),
    "cudachunk_python_lend": (_P, _P, _P, c_int, _P, _ERROR),
    "cudachunk_python_library_folder": (None, _TEXT),
    "cudachunk_python_next_call": (_P, _P, POINTER(c_int), POINTER(_P)),
    "cudachunk_python_onnxruntime": (None, _TEXT),
    "cudachunk_python_register_function": (c_int,),
    "cudachunk_python_return": (c_int, _P, ctypes.py_object, c_int, _ERROR),
    "cudachunk_python_return_nothing": (None, _P, c_int),
    "cudachunk_python_stream": (_P, c_int, _ERROR),
    "gst_cuda_chunk_allocator_new": (_P, c_int, c_int, _ERROR),
    "gst_cuda_chunk_borrow": (POINTER(View), _P, _P, c_int, _P, _ERROR),
    "gst_cuda_chunk_empty_cache": (c_size_t,),
    "gst_cuda_chunk_get_frame": (POINTER(Frame), _P, c_uint),
    "gst_cuda_chunk_get_frame_times": (POINTER(c_uint64), _P, POINTER(c_uint)),
    "gst_cuda_chunk_hand_back": (c_int, POINTER(View), _ERROR),
}

# These need the GIL, or are called for each chunk and too short to give it up for.
HOLD_THE_GIL = frozenset(
    {
        "cudachunk_python_adopt",
        "cudachunk_python_capsule",
        "cudachunk_python_return",
        "gst_cuda_chunk_get_frame",
        "gst_sample_get_buffer",
        "gst_sample_get_caps",
    }
)
