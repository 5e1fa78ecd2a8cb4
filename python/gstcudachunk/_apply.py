"""An array through a line."""

import ctypes
import itertools
import math
import re
from typing import Any, SupportsFloat, TypeVar, overload

import numpy.typing as npt

from . import _line
from ._buffers import Array, gpu_of
from ._element import Element
from ._gpu_output import GpuOutput
from ._host_output import HostOutput
from ._inputs import pieces_of
from ._loading import load, refuse_forked
from ._named_arrays import Arrays
from ._native import gst, own
from ._output import Output, check_out, stream_caps
from ._pipeline import WAIT, Line, Pipeline
from ._step import AnyStep

# No further piece is read while so many bytes wait. They are looked at after so many nanoseconds.
_MOST_WAITING = 32 << 20
_LOOK = 1_000_000

_COPY_MEMORY = 8

# With no link to wait for, chunks of the usual size would be done before the next is enqueued.
_UPLOAD_ON_GPU = f"cudachunkupload chunk-size={64 << 20}"

_SINK = "appsink sync=false async=false enable-last-sample=false max-buffers=2"


Out = TypeVar("Out")


@overload
def apply(
    x: npt.NDArray[Any],
    *steps: AnyStep,
    out: None = None,
    rate: SupportsFloat | None = None,
    arrays: Arrays | None = None,
) -> npt.NDArray[Any]: ...
@overload
def apply(
    x: object,
    *steps: AnyStep,
    out: None = None,
    rate: SupportsFloat | None = None,
    arrays: Arrays | None = None,
) -> Any: ...
@overload
def apply(
    x: object,
    *steps: AnyStep,
    out: Out,
    rate: SupportsFloat | None = None,
    arrays: Arrays | None = None,
) -> Out: ...
def apply(
    x: Any,
    *steps: AnyStep,
    out: Any = None,
    rate: SupportsFloat | None = None,
    arrays: Arrays | None = None,
) -> Any:
    """Streams an array along its first axis through the steps, and returns the whole result.

    Args:
        x: an array on the host or a GPU, which may be a memory map larger than memory, and need not
            be contiguous. Or an iterable of arrays, which are joined along their first axis. It is
            never changed, unless it is `out`.
        *steps: parts of a launch line, functions, and what `step` makes of those. Upload and
            download are added; start with your own `cudaupload` to set its properties. A function
            gets each chunk as a `Tensor`, and returns a DLPack tensor, or None to drop it.
        out: takes the result, whose shape it must have. It may be a memory map, or lie on the GPU.
        rate: the items in a second.
        arrays: by name, for expressions and wherever a property takes a .npy file.

    Returns:
        `out`; else a NumPy array for an input on the host, and a `Tensor` for one on a GPU.

    Raises:
        Error: if the line cannot be built, or in a child forked after a line has played.
        PipelineError: for an element's error. A function's exception is raised as it is.
    """
    refuse_forked()
    load()
    if out is not None:
        check_out(out, x)
    if rate is not None and not 0 < float(rate) < math.inf:
        raise ValueError(f"rate must be a positive number, not {rate}.")
    pieces = pieces_of(x)
    if (first := next(pieces, None)) is None:
        raise ValueError("The input has no arrays, so nobody can tell the type of the result.")

    line, stays_on_gpu = _complete(steps, first, out)
    pipeline = Pipeline(line, arrays)
    source, sink = pipeline.of_type("GstAppSrc")[0], pipeline.of_type("GstAppSink")[-1]
    upload = pipeline.of_type("GstCudaChunkUpload")[0]
    caps = stream_caps(*_items_of(first, upload.get_text("type")), first.gpu is not None)
    source.set("caps", caps)
    if rate is not None:
        upload.set("rate", float(rate))
    if (gpu := first.gpu if first.gpu is not None else gpu_of(out)) is not None:
        upload.set("cuda-device-id", gpu)

    output = GpuOutput(out) if stays_on_gpu else HostOutput(out)
    with pipeline.playing(x):
        for piece in itertools.chain([first], pieces):
            _push(source, piece, first, upload)
            while (
                not pipeline.poll()
                and source.get("current-level-bytes", ctypes.c_uint64) > _MOST_WAITING
            ):
                output.collect(sink, _LOOK)
                sink.wake()
            while output.collect(sink, 0) and not pipeline.poll():
                pass
            if pipeline.ended:
                break
        source.emit("end-of-stream")
        _finish(pipeline, sink, output)
        output.note_caps(sink.input_caps() or caps)
    return output.result()


def _complete(steps: tuple[AnyStep, ...], first: Array, out: Any) -> tuple[Line, bool]:
    """The whole line, and whether its result is on a GPU."""
    line = Line().then("appsrc max-bytes=0 emit-signals=false")
    own_start = _line.with_long_names(steps[0]) if steps and isinstance(steps[0], str) else ""
    if next(_line.elements(own_start), None) != "cudachunkupload":
        line = line.then("cudachunkupload" if first.gpu is None else _UPLOAD_ON_GPU)
    line = line.then(*steps)
    on_device = _line.ends_on_device(line.text)
    if out is None:
        to_gpu = on_device and first.gpu is not None
    else:
        to_gpu = gpu_of(out) is not None
    if to_gpu != on_device:
        line = line.then("cudachunkupload" if to_gpu else "cudachunkdownload")
    taken = "tensor/strided(memory:CUDAChunk)" if to_gpu else "tensor/strided"
    return line.then(f'{_SINK} caps="{taken}"'), to_gpu


def _items_of(first: Array, asked: str) -> tuple[str, tuple[int, ...]]:
    """NumPy has no complex integers, so pairs are I and Q if the upload's `type` asks for that."""
    item = first.shape[1:]
    if re.match("c[isu]", asked, re.IGNORECASE) and "int" in first.type and item[-1:] in ((), (2,)):
        return f"c{first.type}", item[:-1]
    return first.type, item


def _push(source: Element, piece: Array, first: Array, upload: Element) -> None:
    if (piece.type, piece.shape[1:], piece.gpu) != (first.type, first.shape[1:], first.gpu):
        raise ValueError(
            f"The input's arrays must have one type, item shape and device, but {_describe(piece)} "
            f"follows {_describe(first)}."
        )
    if not (size := gst.gst_buffer_get_size(piece.buffer)):
        return
    if piece.gpu is None:
        source.emit("push-buffer", piece.buffer)
        return
    # The upload does not cut what already lies on a GPU. Single samples may be I and Q in turn.
    item = size // piece.shape[0] * (2 if len(piece.shape) == 1 else 1)
    chunk = max(upload.get("chunk-size", ctypes.c_uint64) // item, 1) * item
    for at in range(0, size, chunk):
        part = gst.gst_buffer_copy_region(piece.buffer, _COPY_MEMORY, at, min(chunk, size - at))
        source.emit("push-buffer", own(part))


def _describe(piece: Array) -> str:
    place = "the host" if piece.gpu is None else f"GPU {piece.gpu}"
    return f"{piece.type} {piece.shape} on {place}"


def _finish(pipeline: Pipeline, sink: Element, output: Output) -> None:
    """The sink reports EOS only when it has given its last buffer."""
    while not pipeline.ended:
        pipeline.poll_beside(sink, took=output.collect(sink, WAIT))
    pipeline.raise_failure()
