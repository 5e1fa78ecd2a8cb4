"""ResNet-50 in float16, on batches of 16 that lie on the device.

    torch_resnet.py ours FILE    exports it there; prints frames/s of cudachunkinfer, and of PyTorch
    torch_resnet.py bare FILE    prints those of ONNX Runtime, with the best of its options

Each is the median of five, after one pass to warm up.
"""

import statistics
import sys
import time
from collections.abc import Callable

import gstcudachunk
import numpy
import onnxruntime
import torch
import torchvision
from gi.repository import Gst

BATCH = 16
RUNS = 100
FILE = sys.argv[2]

torch.manual_seed(1)
images = torch.randn(BATCH, 3, 224, 224, device="cuda").half()


def rate(run_all: Callable[[], object]) -> float:
    def once() -> float:
        torch.cuda.synchronize()
        start = time.perf_counter()
        run_all()
        torch.cuda.synchronize()
        return BATCH * RUNS / (time.perf_counter() - start)

    return statistics.median([once() for _ in range(6)][1:])


def eager(model: torch.nn.Module, x: torch.Tensor) -> float:
    return rate(lambda: [model(x) for _ in range(RUNS)])


def ours(expected: torch.Tensor) -> float:
    Gst.init([])
    pipeline = Gst.parse_launch(
        "appsrc name=src ! cudachunkinfer name=infer ! appsink name=sink sync=false"
    )
    source, sink = map(pipeline.get_by_name, ("src", "sink"))
    pipeline.get_by_name("infer").props.model = FILE
    pipeline.set_state(Gst.State.PLAYING)
    sample = gstcudachunk.to_sample(images)

    def run_all() -> torch.Tensor:
        for _ in range(RUNS):
            source.emit("push-sample", sample)
        for _ in range(RUNS):
            last = sink.emit("try-pull-sample", 60 * Gst.SECOND)
        return torch.from_dlpack(gstcudachunk.from_sample(last))

    torch.testing.assert_close(run_all(), expected, rtol=0, atol=0.02 * expected.abs().max().item())
    figure = rate(run_all)
    pipeline.set_state(Gst.State.NULL)
    return figure


def bare(options: dict[str, str]) -> float:
    provider = ("CUDAExecutionProvider", {"enable_cuda_graph": "1", **options})
    settings = onnxruntime.SessionOptions()
    settings.add_free_dimension_override_by_name("batch", BATCH)
    session = onnxruntime.InferenceSession(FILE, settings, providers=[provider])
    if provider[0] not in session.get_providers():
        raise ModuleNotFoundError("onnxruntime-gpu")
    scores = torch.empty(BATCH, 1000, dtype=torch.float16, device="cuda")
    binding = session.io_binding()
    binding.bind_input("images", "cuda", 0, numpy.float16, images.shape, images.data_ptr())
    binding.bind_output("scores", "cuda", 0, numpy.float16, scores.shape, scores.data_ptr())
    run = onnxruntime.RunOptions()
    run.add_run_config_entry("disable_synchronize_execution_providers", "1")

    def run_all() -> None:
        for _ in range(RUNS):
            session.run_with_iobinding(binding, run)

    return rate(run_all)


def main() -> None:
    if sys.argv[1] == "bare":
        nhwc = {"prefer_nhwc": "1"}
        print(max(map(bare, [{}, nhwc, {**nhwc, "fuse_conv_bias": "1"}])))
        return
    torch.backends.cudnn.benchmark = True
    model = torchvision.models.resnet50().eval().half().cuda()
    torch.onnx.export(
        model,
        (images,),
        FILE,
        input_names=["images"],
        output_names=["scores"],
        dynamic_axes={"images": {0: "batch"}, "scores": {0: "batch"}},
        dynamo=False,
    )
    with torch.inference_mode():
        mine, plain = ours(model(images)), eager(model, images)
        last = torch.channels_last
        print(mine, max(plain, eager(model.to(memory_format=last), images.to(memory_format=last))))


if __name__ == "__main__":
    main()
