"""A pipeline as an iterator."""

import atexit
import ctypes
import os
import re
import warnings
import weakref
from collections.abc import Generator

from ._errors import Error, PipelineError, PipelineWarning
from ._native import GLib, Gst, library
from ._tensor import Tensor

# Python handles Ctrl-C only between calls, so no wait is longer than this.
_WAIT = 50_000_000

# After an error, what is in flight has this long for each buffer. The count ends a branch that the
# error did not stop, and is more than a queue holds.
_QUIET = 250_000_000
_MOST_IN_FLIGHT = 256

_SINK = "appsink sync=false enable-last-sample=false"

_running: weakref.WeakSet[Generator[Tensor, None, None]] = weakref.WeakSet()

# The process that first played a line. The threads that it started are in no other.
_player: int | None = None


def pull(line: str) -> Generator[Tensor, None, None]:
    """Plays a gst-launch-1.0 line, and yields each buffer that leaves its last element.

    The line needs no sink, but may bring its own appsink. Leaving the loop, an exception and
    `close()` all stop the pipeline; the tensors stay valid.

    Raises:
        Error: at once, if the line cannot be built, or in a child forked after a line has played.
        PipelineError: in the loop, after the buffers from before an element's error.
    """
    return play(*build(line))


def build(line: str) -> tuple[Gst.Pipeline, Gst.Element]:
    """The pipeline of a line, and its one appsink."""
    _refuse_forked()
    library()
    line = line.strip().removesuffix("!")
    has_sink = re.search(r"(^|[\s!(])appsink($|[\s)])", re.sub(r'"(\\.|[^"\\])*"', "", line))
    try:
        pipeline = Gst.parse_launch_full(
            line if has_sink else f"{line} ! {_SINK}", None, Gst.ParseFlags.FATAL_ERRORS
        )
    except GLib.Error as error:
        raise Error(f"The line cannot be built: {error.message}") from None
    if not isinstance(pipeline, Gst.Pipeline):
        raise Error("The line cannot be built: it has no source.")
    sinks = _appsinks(pipeline)
    if len(sinks) != 1:
        raise Error(f"The line has {len(sinks)} appsinks, but one loop can drain only one.")
    sinks[0].props.max_buffers = sinks[0].props.max_buffers or 2
    return pipeline, sinks[0]


def play(pipeline: Gst.Pipeline, sink: Gst.Element) -> Generator[Tensor, None, None]:
    tensors = _play(pipeline, sink)
    _running.add(tensors)
    return tensors


def _is_forked() -> bool:
    return _player not in (None, os.getpid())


def _refuse_forked() -> None:
    if _is_forked():
        raise Error(
            "This process was forked after its parent had played a pipeline, and neither GStreamer "
            "nor CUDA survives that. Start it with spawn, as in "
            'multiprocessing.get_context("spawn") or DataLoader(multiprocessing_context="spawn").'
        )


def _appsinks(element: Gst.Element) -> list[Gst.Element]:
    if isinstance(element, Gst.Bin):
        return [sink for child in element.children for sink in _appsinks(child)]
    return [element] if element.__gtype__.name == "GstAppSink" else []


def _play(pipeline: Gst.Element, sink: Gst.Element) -> Generator[Tensor, None, None]:
    global _player
    _refuse_forked()
    _player = os.getpid()
    bus = pipeline.get_bus()
    warned: set[str] = set()
    try:
        started = pipeline.set_state(Gst.State.PLAYING) != Gst.StateChangeReturn.FAILURE
        end = None
        while end is None and started:
            sample = sink.emit("try-pull-sample", _WAIT)
            # A sink that has ended does not wait, though other branches may still run.
            wait = _WAIT if sample is None and sink.props.eos else 0
            end = _ending(pipeline, bus, wait, warned)
            if _has_data(sample):
                yield Tensor(sample)
                _refuse_forked()
        if started:
            sink.set_state(Gst.State.PLAYING)  # An error during preroll leaves it paused.
        for _ in range(sink.props.max_buffers + _MOST_IN_FLIGHT):
            if (sample := sink.emit("try-pull-sample", _QUIET)) is None:
                break
            if _has_data(sample):
                yield Tensor(sample)
                _refuse_forked()
        end = end or _ending(pipeline, bus, 0, warned)
        if end is None:
            raise PipelineError("The pipeline did not start, and no element said why.")
        if end.type == Gst.MessageType.ERROR:
            error, debug = end.parse_error()
            raise PipelineError(_text(end, error, debug), end.src.get_name(), debug or "")
    finally:
        if _is_forked():
            # Stopping or freeing it would wait for the parent's threads.
            ctypes.pythonapi.Py_IncRef(ctypes.py_object(pipeline))
        else:
            pipeline.set_state(Gst.State.NULL)


def _has_data(sample: Gst.Sample | None) -> bool:
    return sample is not None and sample.get_buffer().get_size() != 0


def _ending(pipeline: Gst.Element, bus: Gst.Bus, wait: int, warned: set[str]) -> Gst.Message | None:
    """Empties the bus up to EOS or an error, and returns that."""
    while (message := bus.timed_pop(wait)) is not None:
        wait = 0
        if message.type in (Gst.MessageType.EOS, Gst.MessageType.ERROR):
            return message
        if message.type == Gst.MessageType.WARNING:
            error, debug = message.parse_warning()
            # Each cudaupload says that there is no GPU.
            if error.message not in warned:
                warnings.warn(_text(message, error, debug), PipelineWarning, stacklevel=3)
            if error.matches(Gst.ResourceError.quark(), Gst.ResourceError.NOT_FOUND):
                warned.add(error.message)
        elif message.type == Gst.MessageType.LATENCY:
            pipeline.recalculate_latency()
    return None


def _text(message: Gst.Message, error: GLib.Error, debug: str | None) -> str:
    # Stock elements often keep the cause in the details, after a line that locates the code.
    details = (debug or "").partition("\n")[2].strip()
    return f"{message.src.get_name()}: {error.message}" + (f" ({details})" if details else "")


@atexit.register
def _stop_all() -> None:
    """Streaming threads must not outlive the interpreter, or the CUDA runtime."""
    for tensors in list(_running):
        try:
            tensors.close()
        except ValueError:  # A daemon thread is inside it.
            continue
