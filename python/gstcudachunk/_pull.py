"""A pipeline as an iterator."""

import atexit
import ctypes
import weakref
from collections.abc import Generator

from . import _line
from ._element import Element
from ._errors import Error
from ._loading import refuse_forked
from ._named_arrays import Arrays
from ._native import Owned, gst
from ._pipeline import WAIT, Line, Pipeline
from ._step import AnyStep
from ._tensor import Tensor

# After an error, what is in flight has this long for each buffer. The count ends a branch that the
# error did not stop, and is more than a queue holds.
_QUIET = 250_000_000
_MOST_IN_FLIGHT = 256

_SINK = "appsink sync=false enable-last-sample=false"

_running: weakref.WeakSet[Generator[Tensor, None, None]] = weakref.WeakSet()


def pull(line: str, *steps: AnyStep, arrays: Arrays | None = None) -> Generator[Tensor, None, None]:
    """Plays a gst-launch-1.0 line, and yields each buffer that leaves its last element.

    The line needs no sink, but may bring its own appsink. Leaving the loop, an exception and
    `close()` all stop the pipeline; the tensors stay valid. Clone one before it leaves the process,
    as from a DataLoader's worker.

    Args:
        line: from its source on.
        *steps: more of it, or functions, as for `apply`.
        arrays: as for `apply`.

    Raises:
        Error: at once, if the line cannot be built, or in a child forked after a line has played.
        PipelineError: in the loop, after the buffers from before an element's error. So is a
            function's own exception.
    """
    return play(*build(Line().then(line, *steps), arrays))


def build(line: Line, arrays: Arrays | None = None) -> tuple[Pipeline, Element]:
    """The pipeline of a line, and its one appsink."""
    has_sink = "appsink" in _line.elements(line.text)
    pipeline = Pipeline(line if has_sink else line.then(_SINK), arrays)
    sinks = pipeline.of_type("GstAppSink")
    if len(sinks) != 1:
        raise Error(f"The line has {len(sinks)} appsinks, but one loop can drain only one.")
    sinks[0].set("max-buffers", _most_buffers(sinks[0]) or 2)
    return pipeline, sinks[0]


def play(pipeline: Pipeline, sink: Element) -> Generator[Tensor, None, None]:
    tensors = _play(pipeline, sink)
    _running.add(tensors)
    return tensors


def _most_buffers(sink: Element) -> int:
    return int(sink.get("max-buffers", ctypes.c_uint))


def _play(pipeline: Pipeline, sink: Element) -> Generator[Tensor, None, None]:
    with pipeline.playing():
        while not pipeline.ended:
            sample = sink.pull_sample(WAIT)
            pipeline.poll_beside(sink, took=sample is not None)
            if sample is not None and _has_data(sample):
                yield Tensor._of(sample)
                refuse_forked()
        pipeline.resume(sink)
        for _ in range(_most_buffers(sink) + _MOST_IN_FLIGHT):
            if (sample := sink.pull_sample(_QUIET)) is None:
                break
            if _has_data(sample):
                yield Tensor._of(sample)
                refuse_forked()
        pipeline.raise_failure()


def _has_data(sample: Owned) -> bool:
    return bool(gst.gst_buffer_get_size(gst.gst_sample_get_buffer(sample)))


@atexit.register
def _stop_all() -> None:
    """Streaming threads must not outlive the interpreter, or the CUDA runtime."""
    for tensors in list(_running):
        try:
            tensors.close()
        except ValueError:  # A daemon thread is inside it.
            continue
