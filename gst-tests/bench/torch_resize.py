"""Batches of 1080p NV12 as normalised float16 in PyTorch. The argument is the tensor's side.

Prints frames/s by events, as the median of five, after checking our kernel against it.
"""

import statistics
import sys

import gstcudachunk
import torch
from gi.repository import Gst
from torch.nn.functional import interpolate

BATCH, HEIGHT, WIDTH = 16, 1080, 1920
SIDE = int(sys.argv[1])
MEAN = (0.485, 0.456, 0.406)
STD = (0.229, 0.224, 0.225)

mean, std = (torch.tensor(x, device="cuda").view(3, 1, 1) for x in (MEAN, STD))
# BT.709, from limited range.
from_blue = torch.tensor([0, -0.1873243, 1.8556], device="cuda").view(3, 1, 1) / 224
from_red = torch.tensor([1.5748, -0.4681243, 0], device="cuda").view(3, 1, 1) / 224


def convert(frames: torch.Tensor) -> torch.Tensor:
    luma = frames[:, None, :HEIGHT].sub(16.0).div_(219)
    pairs = frames[:, HEIGHT:].view(-1, HEIGHT // 2, WIDTH // 2, 2).permute(0, 3, 1, 2)
    chroma = interpolate(pairs.contiguous().sub(128.0), scale_factor=2, mode="bilinear")
    rgb = torch.addcmul(luma, chroma[:, :1], from_blue).addcmul_(chroma[:, 1:], from_red)
    small = interpolate(rgb.clamp_(0, 1), (SIDE, SIDE), mode="bilinear", antialias=True)
    return small.sub_(mean).div_(std).half()


def ours(frame: torch.Tensor) -> torch.Tensor:
    pipeline = Gst.parse_launch(
        f"appsrc name=src ! video/x-raw,format=NV12,width={WIDTH},height={HEIGHT},"
        "colorimetry=bt709,chroma-site=jpeg ! cudachunkupload ! "
        f'cudachunktensor size={SIDE} type=float16 mean="{MEAN}" std="{STD}" ! appsink name=sink'
    )
    pipeline.set_state(Gst.State.PLAYING)
    pipeline.get_by_name("src").emit("push-buffer", gstcudachunk.to_buffer(frame.cpu()))
    sample = pipeline.get_by_name("sink").emit("pull-sample")
    pipeline.set_state(Gst.State.NULL)
    return torch.from_dlpack(gstcudachunk.from_sample(sample))


def rate(frames: torch.Tensor) -> float:
    start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    start.record()
    convert(frames)
    end.record()
    end.synchronize()
    return float(BATCH * 1000 / start.elapsed_time(end))


def main() -> None:
    Gst.init([])
    frames = torch.randint(256, (BATCH, HEIGHT * 3 // 2, WIDTH), dtype=torch.uint8, device="cuda")
    # Float16 has steps of 2**-9 at these values.
    torch.testing.assert_close(ours(frames[0]), convert(frames[:1]), rtol=0, atol=2**-9)
    print(statistics.median([rate(frames) for _ in range(6)][1:]))


if __name__ == "__main__":
    main()
