"""Many videos as one iterator of batches."""

import os
import re
from collections.abc import Generator, Iterable
from pathlib import Path
from typing import Literal

from ._pipeline import Line
from ._pull import build, play
from ._tensor import Tensor

Location = str | os.PathLike[str]

# Those of cudachunktensor that `videos` takes by name.
_TENSOR_PROPERTIES = frozenset(
    "fit crop fill filter rotate order layout type scale mean std channels".split()
)

# With strict turns, one reader that opens its next file would stop the others.
_QUEUE = "queue max-size-buffers=8 max-size-bytes=0 max-size-time=0 !"


def videos(
    paths: Location | Iterable[Location],
    size: int | tuple[int, int] | str | None = None,
    *,
    batch: int = 1,
    clip: int | None = None,
    start: float = 0,
    stop: float | None = None,
    every: int = 1,
    fps: float | None = None,
    shard: tuple[int, int] | Literal["auto"] | None = None,
    ordered: bool = False,
    on_error: Literal["raise", "skip"] = "raise",
    readers: int = 16,
    device: int | None = None,
    then: str = "",
    **tensor: object,
) -> Generator[Tensor, None, None]:
    """Decodes videos, on the GPU if it can, and yields their frames as batches for a model.

    Each batch has `sources`, which are indices into `paths`, `numbers`, `timestamps` and
    `placements`. The files' frames are mixed, but those of one keep their order.

    Args:
        paths: files or URIs.
        size: (width, height). Without it, a frame of another size ends a batch.
        batch: items in each batch but the last.
        clip: makes each item so many consecutive frames of one file: (B, T, C, H, W).
        start: the second of each file from which frames are taken.
        stop: the second before which they are.
        every: takes every so manyth of those.
        fps: instead, takes at most so many in a second.
        shard: (K, N) reads `paths[K::N]`, and "auto" asks MPI, torchrun or Slurm for the two.
        ordered: gives the same batches in each run with as many `readers`.
        on_error: "skip" goes on after a file that cannot be read, with a `PipelineWarning`.
        readers: the most files that are open at a time.
        device: the CUDA index of the GPU.
        then: elements for the batches to pass, as "cudachunkinfer model=resnet50.onnx".
        **tensor: fit, crop, fill, filter, rotate, order, layout, type, scale, mean, std and
            channels, as for cudachunktensor.

    Raises:
        Error: at once, if the pipeline cannot be built.
        PipelineError: in the loop, for a file that cannot be read or a value that cannot be served.
    """
    if unknown := sorted(tensor.keys() - _TENSOR_PROPERTIES):
        raise TypeError(f"videos() got an unexpected keyword argument {unknown[0]!r}")
    if on_error not in ("raise", "skip"):
        raise ValueError(f'on_error must be "raise" or "skip", not {on_error!r}.')
    if stop is not None and stop < 0:
        raise ValueError(f"stop counts from the start of each file, so it cannot be {stop}.")
    if readers < 1:
        raise ValueError(f"readers must be 1 or more, not {readers}.")
    uris = [_uri(path) for path in ([paths] if isinstance(paths, str | os.PathLike) else paths)]
    if not uris:
        nothing: list[Tensor] = []
        return (batch for batch in nothing)

    gpu = {"cuda_device_id": device}
    source = _properties(
        start=start,
        stop=stop,
        every=every,
        fps=fps,
        shard=shard if isinstance(shard, str | None) else "{}/{}".format(*shard),
        ordered=bool(ordered),
        skip_errors=on_error == "skip",
        **gpu,
    )
    batcher = _properties(
        size=size, batch=batch, clip=clip, max_delay=-1, force_live=not ordered, **tensor
    )
    branches = " ".join(
        f"videos.src_{n} ! cudachunkupload {_properties(**gpu)} ! {_QUEUE if ordered else ''} "
        f"batch.sink_{n}"
        for n in range(min(readers, len(uris)))
    )
    line = Line().then(
        f"cudachunkvideosrc name=videos {source} {branches} "
        f"cudachunkbatch name=batch {batcher} ! {then}"
    )
    pipeline, sink = build(line)
    pipeline.named("videos").set("uris", " ".join(uris))
    return play(pipeline, sink)


def _uri(path: Location) -> str:
    if isinstance(path, str) and re.match(r"[A-Za-z][\w+.-]*://", path):
        return re.sub(r"[ \t\r\n]", lambda space: f"%{ord(space[0]):02X}", path)
    return Path(os.fsdecode(path)).absolute().as_uri()


def _properties(**values: object) -> str:
    """As a launch line has them, which refuses a value that the property's type does not hold."""
    quoted = {
        name.replace("_", "-"): re.sub(r'["\\]', r"\\\g<0>", _text(value))
        for name, value in values.items()
        if value is not None
    }
    return " ".join(f'{name}="{text}"' for name, text in quoted.items())


def _text(value: object) -> str:
    if isinstance(value, type):  # As numpy.float16.
        return value.__name__
    value = getattr(value, "tolist", lambda: value)()
    if isinstance(value, list | tuple):
        return ",".join(map(_text, value))
    return str(value).removeprefix("torch.")
