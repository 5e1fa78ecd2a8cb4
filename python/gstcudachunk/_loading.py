"""Starts GStreamer, and loads one copy of the plugin."""

import atexit
import contextlib
import ctypes
import functools
import importlib.util
import os
import sys
import threading
from pathlib import Path

from ._errors import Error
from ._native import call, gst, library, own_object

# A wheel has these. Otherwise the plugin is installed, or on GST_PLUGIN_PATH.
_NATIVE = Path(__file__).absolute().with_name("native")
BUNDLED_PLUGIN = _NATIVE / "gstreamer-1.0" / "libgstcudachunk.so"

_LEAST_GSTREAMER = (1, 22)

GET_GSTREAMER = """GStreamer 1.22 or later is needed, with its base plugins. Install them:
  Debian, Ubuntu: sudo apt install gstreamer1.0-tools gstreamer1.0-plugins-base
  Fedora:         sudo dnf install gstreamer1 gstreamer1-plugins-base"""

_lock = threading.Lock()

# The process that first played a line. The threads that it started are in no other.
_player: int | None = None


def load() -> str | None:
    """Any thread may call it, at any time. Returns the file of a plugin that was passed over."""
    with _lock:
        return _load()


def is_forked() -> bool:
    return _player not in (None, os.getpid())


def refuse_forked() -> None:
    if is_forked():
        raise Error(
            "This process was forked after its parent had played a pipeline, and neither GStreamer "
            "nor CUDA survives that. Start it with spawn, as in "
            'multiprocessing.get_context("spawn") or DataLoader(multiprocessing_context="spawn").'
        )


def note_playing() -> None:
    global _player
    refuse_forked()
    _player = os.getpid()


def empty_cache() -> int:
    """Frees what the process keeps for its next pipeline, and returns about how many bytes."""
    load()
    return int(library.gst_cuda_chunk_empty_cache())


def nvidia_folders() -> list[Path]:
    """Those in which NVIDIA's wheels have their libraries."""
    sites = (Path(entry, "nvidia").absolute() for entry in sys.path)
    return [folder for site in sites for folder in sorted(site.glob("*/lib*")) if folder.is_dir()]


@functools.cache
def _load() -> str | None:
    _open_gstreamer()
    # The loader gives every plugin the library that it already has. So the wheel's is the only
    # one from here on, unless the program has used an installed one before.
    unused = (
        _load_bundled()
        if BUNDLED_PLUGIN.exists() and not library.is_loaded()
        else _load_installed()
    )
    # PyGObject's own overrides refuse to work until they have been told.
    if bindings := sys.modules.get("gi.repository.Gst"):
        bindings.init([])
    with contextlib.suppress(Error):  # An older library still serves all that it could.
        if (onnx := importlib.util.find_spec("onnxruntime")) and onnx.origin:
            library.cudachunk_python_onnxruntime(os.fsencode(os.path.dirname(onnx.origin)))
        for folder in nvidia_folders():
            library.cudachunk_python_library_folder(os.fsencode(folder))
    finalize = library.cudachunk_python_exit
    atexit.register(finalize)
    # A child may inherit the lock that it takes, from a thread that the child does not have.
    os.register_at_fork(after_in_child=lambda: atexit.unregister(finalize))
    return unused


def _open_gstreamer() -> None:
    version = [ctypes.c_uint() for _ in range(4)]
    try:
        gst.gst_version(*map(ctypes.byref, version))
    except OSError as error:
        raise Error(f"{error}. {GET_GSTREAMER}") from None
    major, minor, *_ = (part.value for part in version)
    if (major, minor) < _LEAST_GSTREAMER:
        raise Error(f"This is GStreamer {major}.{minor}. {GET_GSTREAMER}")


def _init_gstreamer(*options: bytes) -> None:
    arguments = (ctypes.c_char_p * (len(options) + 2))(b"python", *options)
    count, pointer = ctypes.c_int(len(options) + 1), ctypes.pointer(arguments)
    call(gst.gst_init_check, ctypes.byref(count), ctypes.byref(pointer))


def _load_bundled() -> str | None:
    try:
        ctypes.CDLL(os.fspath(_NATIVE / library.soname))
    except OSError as error:
        raise Error(
            f"{error}. {GET_GSTREAMER if 'libgst' in str(error).split(':')[0] else ''}"
        ) from None
    file = os.fsencode(BUNDLED_PLUGIN)
    # Tracers start with GStreamer, so ours must be there by then.
    _init_gstreamer(*([b"--gst-plugin-load=" + file] if "GST_TRACERS" in os.environ else []))
    other = file
    if installed := gst.gst_registry_find_plugin(gst.gst_registry_get(), b"cudachunk"):
        other = gst.gst_plugin_get_filename(own_object(installed))
    own_object(call(gst.gst_plugin_load_file, file))
    return None if other == file else os.fsdecode(other)


def _load_installed() -> str | None:
    _init_gstreamer()
    plugin = gst.gst_plugin_load_by_name(b"cudachunk")
    if not plugin:
        raise Error(
            "GStreamer does not find the plugin cudachunk. Install the wheel, which has it inside; "
            "or install gst-cudachunk, and add its gstreamer-1.0 folder to GST_PLUGIN_PATH."
        )
    is_bundled = gst.gst_plugin_get_filename(own_object(plugin)) == os.fsencode(BUNDLED_PLUGIN)
    # Otherwise stock nvcodec takes an installation's short names as soon as one of its decoders is
    # made, which the program's own lines would notice.
    if names := gst.gst_plugin_load_by_name(b"cudachunknames"):
        own_object(names)
    return os.fspath(BUNDLED_PLUGIN) if BUNDLED_PLUGIN.exists() and not is_bundled else None
