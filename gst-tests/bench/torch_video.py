"""H.264 to normalised float16 batches in PyTorch. The argument starts a line that parses a clip.

Prints frames/s of: our route, the decoder and resizer alone, stock's route; as medians of five.
Each is timed from its first output, so that no start-up counts.
"""

import statistics
import sys
import time
from collections.abc import Iterator

import gstcudachunk
import numpy as np
import torch
from gi.repository import GObject, Gst

BATCH = 16
SIDE = 224
MEAN = (0.485, 0.456, 0.406)
STD = (0.229, 0.224, 0.225)
RESIZED = (
    f"{sys.argv[1]} nvh264dec ! cudaconvertscale ! "
    f"video/x-raw(memory:CUDAMemory),format=RGBP,width={SIDE},height={SIDE}"
)


def ours() -> Iterator[torch.Tensor]:
    line = f'{RESIZED} ! cudachunktensor batch={BATCH} type=float16 mean="{MEAN}" std="{STD}"'
    return map(torch.from_dlpack, gstcudachunk.pull(line))


def stock() -> Iterator[torch.Tensor]:
    pipeline = Gst.parse_launch(
        f"{RESIZED} ! stockdownload ! video/x-raw ! "
        f"appsink name=sink sync=false max-buffers={2 * BATCH}"
    )
    sink = pipeline.get_by_name("sink")
    mean, std = (torch.tensor(x, device="cuda").view(3, 1, 1) for x in (MEAN, STD))
    frames = np.empty((BATCH, 3, SIDE, SIDE), np.uint8)
    count = 0
    pipeline.set_state(Gst.State.PLAYING)
    while (sample := sink.emit("pull-sample")) is not None:
        frames[count] = np.from_dlpack(gstcudachunk.from_sample(sample))
        count = (count + 1) % BATCH
        if count == 0:
            yield ((torch.from_numpy(frames).cuda() / 255 - mean) / std).half()
    pipeline.set_state(Gst.State.NULL)


def rate(batches: Iterator[torch.Tensor]) -> float:
    """The sum stands for a model that reads each batch."""
    times = []
    for batch in batches:
        batch.sum().item()
        times.append(time.perf_counter())
    return BATCH * (len(times) - 1) / (times[-1] - times[0])


def rate_of_fakesink() -> float:
    pipeline = Gst.parse_launch(f"{RESIZED} ! fakesink name=sink")
    pipeline.set_state(Gst.State.PLAYING)
    pipeline.get_state(Gst.CLOCK_TIME_NONE)
    start = time.perf_counter()
    end = pipeline.get_bus().timed_pop_filtered(
        Gst.CLOCK_TIME_NONE, Gst.MessageType.EOS | Gst.MessageType.ERROR
    )
    seconds = time.perf_counter() - start
    frames: int = pipeline.get_by_name("sink").props.stats.get_value("rendered")
    pipeline.set_state(Gst.State.NULL)
    if end.type != Gst.MessageType.EOS:
        raise RuntimeError(end.parse_error())
    return (frames - 1) / seconds


def main() -> None:
    Gst.init([])
    Gst.Plugin.load_by_name("nvcodec")
    Gst.Element.register(None, "stockdownload", 0, GObject.type_from_name("GstCudaDownload"))
    # This pass also warms both routes up. Float16 has steps of 2**-9 at these values.
    for mine, theirs in zip(ours(), stock(), strict=True):
        torch.testing.assert_close(mine, theirs, rtol=0, atol=2**-9)
    runs = [(rate(ours()), rate_of_fakesink(), rate(stock())) for _ in range(5)]
    print(*map(statistics.median, zip(*runs, strict=True)))


if __name__ == "__main__":
    main()
