"""cudachunkinfer, on small models that NumPy can follow."""

import importlib.util
import os
import shutil
import subprocess
import sys
from pathlib import Path

import gstcudachunk
import numpy as np
import onnx
import pytest
from frames import each, levels, random_frames, raw_source, values
from onnx import TensorProto, helper, numpy_helper
from pipelines import NO_WARNINGS, fails, joined, launch, noise, pictures, saved, warns

pytestmark = [pytest.mark.usefixtures("backend", "in_folder"), NO_WARNINGS]

WEIGHTS = np.random.default_rng(1).integers(-3, 4, (6, 4)).astype("f4")
node = helper.make_node


def model(nodes, shape, outputs, kind=TensorProto.FLOAT, more_inputs=(), **constants):
    """Saves m.onnx, whose input is x. `outputs` has each one's shape, or its type and shape."""
    typed = {n: o if isinstance(o, tuple) else (kind, o) for n, o in outputs.items()}
    graph = helper.make_graph(
        nodes,
        "test",
        [helper.make_tensor_value_info(name, kind, shape) for name in ("x", *more_inputs)],
        [helper.make_tensor_value_info(name, *info) for name, info in typed.items()],
        [numpy_helper.from_array(np.asarray(value), name) for name, value in constants.items()],
    )
    onnx.save(
        helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8),
        "m.onnx",
    )
    return "cudachunkinfer model=m.onnx"


def linear(batch="n", kind="f4"):
    return model(
        [node("MatMul", ["x", "w"], ["y"])],
        [batch, 6],
        {"y": [batch, 4]},
        helper.np_dtype_to_tensor_dtype(np.dtype(kind)),
        w=WEIGHTS.astype(kind),
    )


def brightness(batch="n"):
    """Of images: each channel's greatest value, the best channel, and the images negated."""
    return model(
        [
            node("ReduceMax", ["x"], ["peaks"], axes=[2, 3], keepdims=0),
            node("ArgMax", ["peaks"], ["best"], axis=1, keepdims=0),
            node("Neg", ["x"], ["dark/image:0"]),
        ],
        [batch, 3, "height", "width"],
        {
            "peaks": [batch, 3],
            "best": (TensorProto.INT64, [batch]),
            "dark/image:0": [batch, 3, "height", "width"],
        },
    )


def rows(count=100, kind="f4"):
    return np.random.default_rng(2).integers(0, 20, (count, 6)).astype(kind)


@pytest.mark.parametrize("batch", ["n", None, 1, 7, 128])
@pytest.mark.parametrize("graph", ["true", "false"])
def test_a_stream_of_items_is_regrouped_padded_and_trimmed(through, batch, graph):
    x = rows()
    assert np.array_equal(through(f"{linear(batch)} graph={graph}", x, items=[7, 32]), x @ WEIGHTS)


@pytest.mark.parametrize(
    ("given", "taken"), [("u1", "f4"), ("f8", "f2"), ("f2", "f8"), ("i2", "f4")]
)
def test_the_input_is_converted(through, given, taken):
    result = through(f"{linear(kind=taken)} batch=16", rows(kind=given))
    assert result.dtype == taken
    assert np.array_equal(result, rows() @ WEIGHTS)


def test_floats_for_a_model_of_bytes_get_a_warning():
    chain = model([node("Identity", ["x"], ["y"])], None, {"y": None}, TensorProto.UINT8)
    with warns("takes uint8, to which values from 0 to 1 would be rounded"):
        joined(f"{pictures(1)} ! cudaupload ! cudachunktensor ! {chain} ! cudadownload")


def test_clips_can_have_their_channels_first():
    frames = random_frames(4, 5, 7)
    chain = model([node("Neg", ["x"], ["y"])], ["n", 3, 2, 5, 7], {"y": None})
    (clips,) = gstcudachunk.pull(
        f"{raw_source('in', frames)} ! cudaupload ! cudachunkbatch clip=2 batch=2 scale=1 ! "
        f"cudachunkview transpose=2,1,3,4 ! {chain}"
    )
    assert np.array_equal(-values(clips), frames.reshape(2, 2, 5, 7, 3).transpose(0, 4, 1, 2, 3))
    assert clips.numbers == ((0, 1), (2, 3))


def test_large_integers_are_not_rounded(through):
    chain = model([node("Neg", ["x"], ["y"])], [3], {"y": [3]}, TensorProto.INT64)
    x = 2**60 + np.arange(10)
    assert np.array_equal(through(chain, x), -x)


def test_a_model_follows_a_spectrum_and_keeps_the_rate():
    np.save("in.npy", noise(1000))
    spectra = "cudachunkfilesrc location=in.npy ! cudaupload rate=100 chunk-size=444 ! "
    spectra += "cudachunkfft size=10 ! cudachunkmap expr=abs(x)"
    results = list(gstcudachunk.pull(f"{spectra} ! {linear(8)} ! cudadownload"))
    expected = joined(f"{spectra} ! cudadownload") @ WEIGHTS
    assert np.allclose(np.concatenate([values(r) for r in results]), expected, atol=0.05)
    assert "rate=(double)10" in results[0].sample.get_caps().to_string()
    starts = np.cumsum([0] + [len(r) for r in results[:-1]])
    assert each(results, "timestamps") == (starts * 10**8).tolist()


@pytest.mark.parametrize(
    ("batch", "sizes"),
    [("n", [4, 4, 3]), (1, [4, 4, 3]), (4, [4, 4, 3]), (3, [3, 3, 3, 2]), (16, [11])],
)
def test_sources_times_and_placements_pass_through(batch, sizes):
    first, second = (
        raw_source("a", random_frames(8, 9, 21)),
        raw_source("b", random_frames(3, 30, 8)),
    )
    line = (
        f"{first} ! cudaupload ! b.sink_0 {second} ! cudaupload ! b.sink_1 "
        "cudachunkbatch name=b size=8x6 fit=crop batch=4"
    )
    images = list(gstcudachunk.pull(line))
    classes = list(
        gstcudachunk.pull(f"{line} ! {brightness(batch)} ! cudachunkreduce op=argmax axes=-1")
    )
    assert [len(result) for result in classes] == sizes
    expected = np.concatenate([values(image) for image in images]).max((2, 3)).argmax(-1)
    assert np.array_equal(np.concatenate([values(result) for result in classes]), expected)
    for name in ("sources", "numbers", "timestamps", "placements"):
        assert each(classes, name) == each(images, name)
        assert len(each(classes, name)) == 11


@pytest.mark.parametrize("batch", ["n", 3])
def test_each_output_has_its_pad(batch):
    source = raw_source("in", random_frames(11, 5, 7))
    x = levels(source).transpose(0, 3, 1, 2)
    sink = "cudadownload ! cudachunkfilesink location="
    assert not launch(
        f"{source} ! cudaupload ! cudachunktensor batch=4 scale=1 ! "
        f"{brightness(batch)} name=m output=best "
        f"! {sink}best.npy m.src_peaks ! cudachunkscale ! {sink}peaks.npy m.src_dark_image_0 ! "
        f"{sink}dark.npy"
    )
    assert np.array_equal(np.load("best.npy"), x.max((2, 3)).argmax(-1))
    assert np.array_equal(np.load("peaks.npy"), 2 * x.max((2, 3)))
    assert np.array_equal(np.load("dark.npy"), -x)


def test_shards_of_a_stream_give_every_output():
    x = noise((23, 3, 2, 2))
    np.save("in.npy", x)
    for k in range(3):
        assert not launch(
            f"cudachunkfilesrc location=in.npy shard={k}/3 ! cudaupload chunk-size=200 ! "
            f"{brightness(4)} name=m ! "
            f"cudadownload ! filesink location=peaks{k} m.src_best ! cudadownload ! "
            f"filesink location=best{k}"
        )
    peaks, best = (
        np.concatenate([np.fromfile(f"{name}{k}", kind) for k in range(3)])
        for name, kind in (("peaks", "f4"), ("best", "i8"))
    )
    assert np.array_equal(peaks, x.max((2, 3)).ravel())
    assert np.array_equal(best, x.max((2, 3)).argmax(-1))


def test_the_pad_src_may_stay_unlinked():
    line = f"{pictures(3)} ! cudaupload ! cudachunktensor ! {brightness()} name=m m.src_best"
    assert saved(line).shape == (3,)


def test_frames_and_clips_go_through_a_model_of_images():
    frames = random_frames(6, 5, 7)
    chain = model(
        [node("ReduceMax", ["x"], ["y"], axes=[1, 2], keepdims=0)], ["n", 5, 7, 3], {"y": ["n", 3]}
    )
    source = f"{raw_source('in', frames)} ! cudaupload"
    assert np.array_equal(saved(f"{source} ! {chain}"), frames.max((1, 2)))
    (clips,) = gstcudachunk.pull(
        f"{source} ! cudachunkbatch clip=3 batch=2 layout=nhwc scale=1 ! {chain}"
    )
    assert np.array_equal(values(clips), frames.max((1, 2)).reshape(2, 3, 3))
    assert clips.numbers == ((0, 1, 2), (3, 4, 5))


def test_shapes_that_the_model_does_not_declare_are_found(through):
    nodes = [
        node("Shape", ["x"], ["shape"]),
        node("Mul", ["shape", "twice"], ["wider"]),
        node("Concat", ["x", "x"], ["both"], axis=1),
        node("Reshape", ["both", "wider"], ["y"]),
    ]
    chain = model(nodes, ["n", "m"], {"y": None}, twice=[1, 2])
    assert np.array_equal(through(chain, rows()), np.tile(rows(), 2))


def test_a_convolutional_model_gives_what_onnx_runtime_gives():
    import onnxruntime

    nodes = [
        node("Conv", ["x", "a"], ["c"], pads=[1] * 4),
        node("Relu", ["c"], ["r"]),
        node("Conv", ["r", "b"], ["d"], strides=[2, 2]),
        node("GlobalAveragePool", ["d"], ["p"]),
        node("Flatten", ["p"], ["y"]),
    ]
    chain = model(
        nodes, ["n", 3, 32, 32], {"y": ["n", 10]}, a=noise((16, 3, 3, 3)), b=noise((10, 16, 3, 3))
    )
    source = raw_source("in", random_frames(203, 32, 32))
    x = levels(source).transpose(0, 3, 1, 2)
    (expected,) = onnxruntime.InferenceSession("m.onnx", providers=["CPUExecutionProvider"]).run(
        None, {"x": x}
    )
    result = saved(
        f"{source} ! cudaupload ! cudachunktensor batch=8 scale=1 ! {chain} cuda-options=use_tf32=0"
    )
    assert np.abs(result - expected).max() < 1e-5 * np.abs(expected).max()


def test_work_that_waits_for_the_host_is_not_replayed(through):
    """The count of the samples that are not 0 is a shape on the way."""
    nodes = [
        node("NonZero", ["x"], ["places"]),
        node("Shape", ["places"], ["count"], start=1),
        node("Cast", ["count"], ["number"], to=TensorProto.FLOAT),
        node("Add", ["x", "number"], ["y"]),
    ]
    x = rows(20) // 10
    chain = model(nodes, [1, 6], {"y": [1, 6]})
    assert np.array_equal(through(chain, x), x + np.count_nonzero(x, 1)[:, None])


def test_an_operator_on_the_cpu_is_named(backend):
    if backend == "host":
        pytest.skip("All of them are")
    chain = model([node("Det", ["x"], ["y"])], ["n", 2, 2], {"y": ["n"]})
    x = noise((50, 2, 2))
    np.save("in.npy", x)
    with warns("operators to the CPU: Det"):
        result = joined(
            f"cudachunkfilesrc location=in.npy ! cudaupload chunk-size=160 ! {chain} ! cudadownload"
        )
    assert np.allclose(result, np.linalg.det(x), atol=1e-5)


def damaged():
    linear()
    Path("m.onnx").write_bytes(Path("m.onnx").read_bytes()[:99])
    return "cudachunkinfer model=m.onnx"


@pytest.mark.parametrize(
    ("make", "text"),
    [
        (lambda: "cudachunkinfer", "Set model"),
        (lambda: "cudachunkinfer model=absent.onnx", "absent.onnx.*No such file"),
        (damaged, 'm.onnx" is damaged'),
        (brightness, r"\(n, 3, height, width\), but the stream has \(batch, 6\)"),
        (lambda: f"{linear()} output=z", 'no output "z", only y'),
        (lambda: f"{linear()} name=m m.src_y ! fakesink m.", "asked for twice"),
        (lambda: f"{linear(3)} batch=4", r"takes only the shape \(3, 6\)"),
        (lambda: f"{linear()} cuda-options=fast", "no list such as"),
        (lambda: f"cudachunkmap expr=x type=complex64 ! {linear()}", "takes real numbers"),
        (
            lambda: model([node("Add", ["x", "z"], ["y"])], ["n", 6], {"y": None}, more_inputs="z"),
            r"2 inputs \(x, z\)",
        ),
        (
            lambda: model([node("Transpose", ["x"], ["y"])], ["n", 6], {"y": None}),
            r"\(6, 2\) for an input of \(2, 6\). Its first axis must be the batch",
        ),
        (
            lambda: model([node("Reshape", ["x", "s"], ["y"])], ["n", 6], {"y": None}, s=[2, 6]),
            r"failed on an input of the shape \(100, 6\)|is none that ONNX Runtime can run",
        ),
    ],
)
def test_what_cannot_run_is_named(make, text):
    np.save("in.npy", rows())
    with fails(text):
        joined(f"cudachunkfilesrc location=in.npy ! cudaupload ! {make()} ! cudadownload")


def test_gst_launch_finds_the_package_of_python3_or_says_what_to_install():
    np.save("in.npy", rows())
    line = (
        f"gst-launch-1.0 cudachunkfilesrc location=in.npy ! cudaupload backend=host ! {linear()} ! "
    )
    command = f"{line} cudadownload ! cudachunkfilesink location=out.npy".split()

    def run(library):
        path = f"{os.path.dirname(sys.executable)}:{os.environ['PATH']}"
        environment = {**os.environ, "PATH": path, "GST_CUDACHUNK_ONNXRUNTIME": library}
        return subprocess.run(command, env=environment, capture_output=True, text=True).stderr

    assert "gstcudachunk[onnx] or the Python package onnxruntime-gpu" in run("/absent.so")
    assert run("") == ""
    assert np.array_equal(np.load("out.npy"), rows() @ WEIGHTS)


def test_a_second_onnx_runtime_in_the_process_is_refused_on_a_gpu_alone(backend, program):
    package = Path(importlib.util.find_spec("onnxruntime").origin).parent
    other = shutil.copy(package / "capi" / "libonnxruntime_providers_shared.so", Path.cwd())
    np.save("in.npy", rows())
    said = program(f"""
import ctypes, gstcudachunk, numpy
ctypes.CDLL({other!r}, ctypes.RTLD_GLOBAL)  # As importing its package does.
try:
    numpy.save("out.npy", gstcudachunk.apply(numpy.load("in.npy"), {linear()!r}))
except gstcudachunk.Error as error:
    print(error)
""")
    if backend == "cuda":
        assert f"has loaded another ONNX Runtime from {Path.cwd()}." in said
    else:
        assert np.array_equal(np.load("out.npy"), rows() @ WEIGHTS)
