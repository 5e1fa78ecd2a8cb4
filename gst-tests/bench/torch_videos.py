"""1080p H.264 into normalised float16 batches of 16 x 3 x 224 x 224 in PyTorch.

    torch_videos.py ours FOLDER    prints frames/s of: 16 bare decoders, 16 streams, 256 clips, the
                                   same in order, and 16 streams through the folder's resnet50.onnx
    torch_videos.py peer FOLDER    prints those of PyNvVideoCodec: 16 streams, and 256 clips

Each is the median of three. Streams are timed from a fifth of their frames to four fifths, and
clips from the call to the last batch.
"""

import shutil
import statistics
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import gstcudachunk
import numpy as np
import torch
from gi.repository import Gst

FOLDER = Path(sys.argv[2])
STREAMS = [str(FOLDER / "long.mp4")] * 16
STREAM_FRAMES = 16 * 450
CLIPS = [str(shutil.copy(FOLDER / f"clip{n % 4}.mp4", FOLDER / f"{n}.mp4")) for n in range(256)]
CLIP_FRAMES = 256 * 30
MEAN = [0.485, 0.456, 0.406]
STD = [0.229, 0.224, 0.225]

# Times, each with the frames that were done at it.
Progress = Iterable[tuple[float, int]]


def steady_rate(progress: Progress) -> float:
    times, counts = zip(*sorted(progress), strict=True)
    assert sum(counts) == STREAM_FRAMES, sum(counts)
    start, end = np.interp([0.2, 0.8], np.cumsum(counts) / STREAM_FRAMES, times)
    return float(0.6 * STREAM_FRAMES / (end - start))


def whole_rate(read: Callable[[], Progress]) -> float:
    start = time.perf_counter()
    times, counts = zip(*read(), strict=True)
    assert sum(counts) == CLIP_FRAMES, sum(counts)
    return float(CLIP_FRAMES / (max(times) - start))


def consume(batch: torch.Tensor) -> tuple[float, int]:
    """The sum stands for a model that reads the batch."""
    assert batch.sum(dtype=torch.float32).isfinite()
    return time.perf_counter(), len(batch)


def decoders() -> Iterator[tuple[float, int]]:
    pipeline = Gst.parse_launch(
        " ".join(
            f'filesrc location="{path}" ! qtdemux ! h264parse ! nvh264dec ! '
            f"video/x-raw(memory:CUDAMemory) ! fakesink name=sink{n}"
            for n, path in enumerate(STREAMS)
        )
    )
    sinks = [pipeline.get_by_name(f"sink{n}") for n in range(len(STREAMS))]
    pipeline.set_state(Gst.State.PLAYING)
    done, end = 0, None
    while end is None:
        end = pipeline.get_bus().timed_pop_filtered(
            10 * Gst.MSECOND, Gst.MessageType.EOS | Gst.MessageType.ERROR
        )
        now = sum(sink.props.stats.get_value("rendered") for sink in sinks)
        yield time.perf_counter(), now - done
        done = now
    pipeline.set_state(Gst.State.NULL)


def ours(paths: list[str], ordered: bool = False, then: str = "") -> Progress:
    batches = gstcudachunk.videos(
        paths, 224, batch=16, type="float16", mean=MEAN, std=STD, ordered=ordered, then=then
    )
    return [consume(torch.from_dlpack(batch)) for batch in batches]


def peer(paths: list[str]) -> Progress:
    """Sixteen threads, each with a stream, and a decoder that it reuses."""
    import PyNvVideoCodec as nvc
    from cuda.bindings import driver
    from torchvision.transforms.v2 import functional

    own = threading.local()

    def read(path: str) -> Progress:
        if hasattr(own, "decoder"):
            own.decoder.reconfigure_decoder(path)
        else:
            own.stream = torch.cuda.Stream()
            own.decoder = nvc.SimpleDecoder(
                path,
                cuda_context=int(driver.cuDevicePrimaryCtxRetain(0)[1]),
                cuda_stream=own.stream.cuda_stream,
                output_color_type=nvc.OutputColorType.RGBP,
            )
        progress = []
        with torch.cuda.stream(own.stream):
            for first in range(0, len(own.decoder), 16):
                frames = own.decoder.get_batch_frames(min(16, len(own.decoder) - first))
                small = functional.resize(
                    torch.stack([*map(torch.from_dlpack, frames)]), [224, 224]
                )
                progress.append(consume(functional.normalize(small / 255, MEAN, STD).half()))
        return progress

    with ThreadPoolExecutor(16) as threads:
        return [mark for progress in threads.map(read, paths) for mark in progress]


def main() -> None:
    Gst.init([])
    torch.zeros(1, device="cuda")
    infer = f'cudachunkinfer model="{FOLDER}/resnet50.onnx"'
    trials: list[Callable[[], float]] = [
        lambda: steady_rate(decoders()),
        lambda: steady_rate(ours(STREAMS)),
        lambda: whole_rate(lambda: ours(CLIPS)),
        lambda: whole_rate(lambda: ours(CLIPS, ordered=True)),
    ]
    if (FOLDER / "resnet50.onnx").exists():
        trials.append(lambda: steady_rate(ours(STREAMS, then=infer)))
    if sys.argv[1] == "peer":
        trials = [lambda: steady_rate(peer(STREAMS)), lambda: whole_rate(lambda: peer(CLIPS))]
    runs = [[trial() for trial in trials] for _ in range(3)]
    print(*map(statistics.median, zip(*runs, strict=True)))


if __name__ == "__main__":
    main()
