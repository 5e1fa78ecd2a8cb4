"""gstcudachunk.apply with elements, and arrays by name."""

import array
import copy
import itertools
import os
import pickle
import subprocess
import sys
import tracemalloc

import gstcudachunk
import numpy as np
import pytest
import scipy.signal
from gi.repository import Gst
from gstcudachunk import apply
from gstcudachunk._line import ends_on_device, with_long_names
from gstcudachunk._named_arrays import FILE_PROPERTIES
from pipelines import NO_WARNINGS, fails, noise, pictures, read

pytestmark = [pytest.mark.usefixtures("backend", "in_folder"), NO_WARNINGS]

DOUBLE = "cudachunkscale factor=2"
SMALL_CHUNKS = "cudaupload chunk-size=1000"


def assert_same(result, expected):
    assert type(result) is np.ndarray
    assert (result.dtype, result.shape) == (expected.dtype, expected.shape)
    assert np.array_equal(result, expected)


@pytest.mark.parametrize("kind", "i1 i2 i4 i8 u1 u2 u4 u8 f2 f4 f8 c8 c16".split())
def test_every_type_comes_back_and_the_input_stays(kind):
    x = (np.arange(3000) % 50).astype(kind).reshape(-1, 2, 3)
    kept = x.copy()
    result = apply(x, SMALL_CHUNKS, DOUBLE)
    assert_same(result, x + x)
    assert result.flags.writeable
    assert np.array_equal(x, kept)


def test_the_radio_line_equals_the_same_on_a_file():
    x = noise(50_000, "c8")
    np.save("in", x)
    line = "cudachunkfir lowpass=0.1e6 ! cudachunkfft size=1000"
    assert_same(apply(x, line, rate=2.4e6), read("in.npy", "rate=2.4e6", line))


@pytest.mark.parametrize(
    "view",
    [
        np.transpose,
        np.asfortranarray,
        lambda a: a[::-3, 1::2],
        lambda a: np.broadcast_to(a[0], (9, 70)),
        lambda a: a.astype(">f4"),
        lambda a: np.frombuffer(b"." + a.tobytes(), "f4", offset=1),
        lambda a: np.ma.masked_array(a),
        lambda a: a.tolist(),
        lambda a: a[:0],
        lambda a: a[:1, :1],
    ],
)
def test_an_array_may_have_any_form(view, monkeypatch):
    monkeypatch.setattr(gstcudachunk._inputs, "_HOST_PIECE", 999)
    x = view(noise((50, 70)))
    assert_same(apply(x, DOUBLE), np.asarray(x) * 2)


def test_truth_values_and_single_numbers():
    assert_same(apply(np.array([True, False]), DOUBLE), np.array([2, 0], "u1"))
    assert_same(apply(np.float32(3), DOUBLE), np.array([6], "f4"))
    assert_same(apply(range(3)), np.arange(3))
    assert_same(apply(array.array("h", [1, 2])), np.array([1, 2], "i2"))
    assert apply([True, False], out=np.zeros(2, bool)).tolist() == [True, False]


@pytest.mark.parametrize("shape", [(-1,), (-1, 2)])
def test_integer_pairs_are_iq_if_the_upload_says_so(shape):
    x = noise((500, 2), "i2")
    result = apply(x.reshape(shape), "cudaupload type=cs16 ! cudachunkmap expr=x type=complex64")
    assert_same(result, x.astype("f4").view("c8")[:, 0])


def test_tensors_that_overlap_are_refused():
    both = pytest.importorskip("torch").arange(30)
    with pytest.raises(ValueError, match="overlaps"):
        apply(both[:20], out=both[10:])
    assert apply(both[::2], DOUBLE, out=both[1::2]).tolist() == list(range(0, 60, 4))


def test_a_warning_reaches_code_without_a_module():
    with pytest.warns(gstcudachunk.PipelineWarning, match="Dropped"):
        exec("apply([1.0] * 9, 'cudachunkfft size=8')", {"apply": apply})


def test_an_empty_input_has_the_result_of_its_line():
    assert_same(apply(np.empty(0, "c8"), "cudachunkfft size=8"), np.empty((0, 8), "c8"))


def test_stores_are_read_and_written_in_pieces(monkeypatch):
    h5py = pytest.importorskip("h5py")
    monkeypatch.setattr(gstcudachunk._inputs, "_HOST_PIECE", 999)
    x = noise((100, 9))
    with h5py.File("both.h5", "w") as file:
        out = file.create_dataset("out", x.shape, "f8")
        assert (
            apply(file.create_dataset("in", data=x, chunks=(7, 9)), SMALL_CHUNKS, DOUBLE, out=out)
            is out
        )
        assert np.array_equal(out, x * 2)


def test_a_dask_array_makes_each_block_once():
    x, made = noise((100, 9)), []
    blocks = pytest.importorskip("dask.array").from_array(x, ((30, 0, 1, 69), 9))
    noted = blocks.map_blocks(lambda block: made.append(len(block)) or block, meta=x[:0])
    assert_same(apply(noted, DOUBLE), x * 2)
    assert sum(made) == len(x)


@pytest.mark.parametrize("view", [lambda a: a, lambda a: a[:, ::2]])
def test_a_memory_map_is_never_held_whole(view):
    x = np.lib.format.open_memmap("in.npy", "w+", "u1", (384, 1 << 20))
    x[:, ::4096] = np.arange(384)[:, None] % 100
    x = view(np.load("in.npy", mmap_mode="r"))
    out = np.lib.format.open_memmap("out.npy", "w+", "u1", x.shape)
    tracemalloc.start()
    assert apply(x, "cudachunkview", out=out) is out
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 128 << 20
    assert np.array_equal(out, x)


def test_a_result_outgrows_its_first_room(monkeypatch):
    monkeypatch.setattr(gstcudachunk._host_output, "_FIRST_ROOM", 5000)
    x = noise(300_000)
    assert_same(apply(x, "cudaupload chunk-size=10000", DOUBLE), x * 2)


def test_an_iterable_is_one_stream_though_it_fills_one_array_again():
    x = noise(10_000)

    def refilled():
        block = np.empty(100, "f4")
        for block[:] in x.reshape(-1, 100):
            yield block
        yield x[:0]

    line = "cudachunkfir taps=1,2,3"
    assert_same(apply(refilled(), line), apply(x, line))
    assert_same(apply([x[:7], x[7:]], line), apply(x, line))


def test_an_iterable_may_be_another_line():
    frames = gstcudachunk.pull(
        pictures(5) + " ! cudaupload ! cudachunktensor batch=2 ! cudadownload"
    )
    assert apply(frames, "cudachunkreduce op=mean axes=2,3").shape == (5, 3)


def test_an_endless_iterable_ends_with_its_slice():
    def endless():
        while True:
            yield np.arange(1000)

    assert_same(apply(endless(), "cudachunkview index=:1500"), np.arange(1500) % 1000)


def test_the_exception_of_an_iterable_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        apply((np.ones(5) * (1 // n) for n in (1, 0)), DOUBLE)


@pytest.mark.parametrize(
    "make",
    [
        lambda: np.zeros((500, 3), "f4"),
        lambda: np.zeros((3, 500), "f4").T,
        lambda: np.zeros((500, 3), ">f8"),
    ],
)
def test_out_may_have_any_order_and_a_wider_type(make):
    x, out = noise((500, 3)), make()
    assert apply(x, SMALL_CHUNKS, DOUBLE, out=out) is out
    assert np.array_equal(out, x * 2)


def test_out_may_be_the_input():
    x = noise(100_000)
    expected = apply(x, "cudachunkconvolve sigma=3")
    assert np.array_equal(apply(x, SMALL_CHUNKS, "cudachunkconvolve sigma=3", out=x), expected)


X = np.ones((600, 2), "f4")


@pytest.mark.parametrize(
    ("arguments", "options", "kind", "text"),
    [
        ([X], {"out": np.zeros((599, 2))}, ValueError, "more than the 599 items"),
        ([X, SMALL_CHUNKS], {"out": np.zeros((599, 2), "f4")}, ValueError, "more than the 599"),
        ([X], {"out": np.zeros((601, 2), "f4")}, ValueError, "only 600 items"),
        ([X], {"out": np.zeros(1200, "f4")}, ValueError, r"shape \(2,\), but out has \(1200,\)"),
        ([X], {"out": np.zeros((600, 2), "i4")}, TypeError, "float32, which out's int32"),
        ([X], {"out": np.broadcast_to(X[0], X.shape)}, ValueError, "read-only"),
        ([X], {"out": X[::-1]}, ValueError, "overlaps"),
        ([X], {"out": np.zeros((600, 2), "f2")}, TypeError, "float32, which out's float16"),
        ([{1: 2}], {}, TypeError, "not dict"),
        ([itertools.repeat((X, X))], {}, TypeError, "yields a tuple"),
        ([X, "cudachunkmap expr=x - 1"], {}, gstcudachunk.Error, "expr=x - 1.*needs quotes"),
        ([X, "cudaupload type=cint16"], {}, gstcudachunk.PipelineError, "contradicts"),
        ([X], {"out": []}, TypeError, "out must be an array"),
        ([X], {"rate": -1}, ValueError, "positive"),
        (["in.npy"], {}, TypeError, "cudachunkfilesrc"),
        ([np.array(["a"])], {}, TypeError, "type <U1"),
        ([np.ma.masked_equal([1, 2], 1)], {}, ValueError, "masked"),
        ([np.ones((3, 0))], {}, ValueError, "items are empty"),
        ([iter(())], {}, ValueError, "no arrays"),
        ([[X, X.astype("f8")]], {}, ValueError, r"float64 \(600, 2\) on the host follows float32"),
        ([X, 2], {}, TypeError, "a string or a function, not int"),
        ([X, "nosuch"], {}, gstcudachunk.Error, 'no element "nosuch"'),
        ([X, "cudachunkfir lowpass=1"], {}, gstcudachunk.PipelineError, "rate"),
        ([X, "cudachunkmap expr=x type=bfloat16"], {}, TypeError, "NumPy has no bfloat16"),
        ([X], {"arrays": {"a b": X}}, ValueError, "cannot name an array"),
    ],
)
def test_what_cannot_be_served_is_refused(arguments, options, kind, text):
    with pytest.raises(kind, match=text):
        apply(*arguments, **options)


# Arrays by name


def test_an_expression_finds_arrays_by_name():
    x, dark, gain = noise((9, 4, 5)), noise((4, 5), seed=2), noise((5, 4), seed=3).T
    np.save("offset", np.float32(2))
    line = 'cudachunkmap expr="(x - dark) * g + offset" arrays="g=gain, offset=offset.npy"'
    result = apply(x, line, arrays={"dark": dark, "gain": gain, "unused": object()})
    assert_same(result, (x - dark) * gain + 2)
    assert not [
        name
        for name in os.listdir("/proc/self/fd")
        if "memfd:gstcuda" in os.path.realpath(f"/proc/self/fd/{name}")
    ]


@pytest.mark.parametrize(
    ("line", "numbers"),
    [
        ("cudachunkfir taps=%s", noise(9)),
        ("cudachunkresample up=2 taps=%s", noise(9)),
        ("cudachunkfft size=4 taps=%s", noise(8)),
        ("cudachunkiir b=%s", noise(3)),
        ("cudachunkiir a=%s", np.array([1, -0.5])),
        ("cudachunkiir sos=%s", scipy.signal.butter(4, 0.1, output="sos")),
        ("cudachunkconvolve weights=%s", noise(3)),
        ("cudachunkview reshape=4 ! cudachunkmatmul matrix=%s", noise((4, 2))),
    ],
)
def test_a_name_stands_for_a_file(line, numbers):
    np.save("h", numbers)
    x = noise(400)
    assert_same(apply(x, line % "h", arrays={"h": numbers}), apply(x, line % "h.npy"))


def test_pull_and_run_take_arrays_too():
    line = pictures(1) + " ! cudaupload ! cudachunktensor mean={} std={} ! cudadownload"
    named = gstcudachunk.pull(line.format("m", "s"), arrays={"m": [1, 2, 3], "s": np.full(3, 2)})
    assert np.array_equal(next(named), next(gstcudachunk.pull(line.format("1,2,3", 2))))
    gstcudachunk.run(
        "cudachunkfilesrc location=x ! cudaupload",
        "cudadownload ! cudachunkfilesink location=x.npy",
        arrays={"x": X},
    )
    assert_same(np.load("x.npy"), X)


def test_every_property_that_takes_a_file_of_numbers_is_known():
    factories = Gst.Registry.get().get_feature_list_by_plugin("cudachunk")
    taking = {
        spec.name
        for factory in factories
        if isinstance(factory, Gst.ElementFactory)
        for spec in factory.create().list_properties()
        if ".npy" in spec.blurb and spec.value_type.name == "gchararray"
    }
    assert "taps" in taking
    assert taking <= {*FILE_PROPERTIES, "arrays", "location"}


def test_an_error_names_the_array():
    with fails('array "h" of taps has the shape'):
        apply(X, "cudachunkfir taps=h", arrays={"h": np.ones((2, 2, 2))})


@pytest.mark.parametrize(
    ("line", "hints"),
    [
        ("cudachunkfir taps=drak", True),
        ("cudachunkmap expr=x-drak", True),
        ("cudachunkmap expr=x-d arrays=d=drak", True),
        ("cudachunkmap expr=x-dark-drak", False),
        ("cudachunkview index=drak", False),
    ],
)
def test_an_error_tells_of_an_array_whose_name_may_be_mistyped(line, hints):
    with fails("drak") as raised:
        apply(X, line, arrays={"dark": X[0]})
    assert str(raised.value).endswith("does not use these of its arrays: dark.") == hints


def test_out_on_the_host_cannot_be_bfloat16():
    torch = pytest.importorskip("torch")
    with pytest.raises(TypeError, match="out cannot be bfloat16"):
        apply(X, out=torch.zeros(X.shape, dtype=torch.bfloat16))


# Tensors and names


def test_numpy_takes_a_tensor_on_the_host_and_says_why_not_on_a_gpu(backend):
    (frame,) = gstcudachunk.pull(pictures(1))
    assert np.asarray(frame).ctypes.data == frame.data_ptr
    assert np.array(frame).flags.writeable
    assert_same(np.asarray(frame, "f4"), np.from_dlpack(frame).astype("f4"))
    if backend == "cuda":
        with pytest.raises(TypeError, match="lies on a GPU"):
            np.asarray(next(gstcudachunk.pull(pictures(1) + " ! cudaupload")))


@pytest.mark.parametrize("send", [pickle.dumps, copy.deepcopy])
def test_a_tensor_says_that_it_must_be_cloned(send):
    with pytest.raises(TypeError, match="Clone it first"):
        send(next(gstcudachunk.pull(pictures(1))))


@pytest.mark.parametrize(
    "line",
    [
        "a ! UP ! b",
        "a!UP!video/x-raw,format=RGB!UP",
        'a x="b ! cudaupload ! \\" cudaupload" ! UP name=cudaupload cudaupload. ! ( UP depth = 2 )',
        "a location = cudaupload ! UP b location=x/cudaupload ! UP c x=a\\ cudaupload",
        "file:///cudaupload ! cudaupload2 ! mycudaupload ! UP x='a cudaupload'",
    ],
)
def test_only_elements_get_long_names(line):
    assert with_long_names(line.replace("UP", "cudaupload")) == line.replace(
        "UP", "cudachunkupload"
    )


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("cudachunkfilesrc location=cudachunkupload", False),
        ("a ! cudachunkupload ! queue", True),
        ("a ! cudachunkupload ! cudachunkdownload ! videoconvert", False),
        ("a ! cudachunkupload ! tee name=t ! cudachunkdownload ! b t. ! queue", True),
        ("a ! tee name=t ! cudachunkupload ! b t.src_1", False),
    ],
)
def test_a_line_tells_where_its_data_lies(line, expected):
    assert ends_on_device(line) == expected


def test_the_short_names_are_ours_whoever_owns_them(program):
    source = """if True:
        import gstcudachunk, numpy
        from gi.repository import Gst
        gstcudachunk.empty_cache()
        for name in ("cudaupload", "cudadownload"):
            Gst.Element.register(None, name, 0, Gst.ElementFactory.make("fakesink").__gtype__)
        print(gstcudachunk.apply(numpy.ones(2), "cudaupload ! cudachunkscale ! cudadownload"))
    """
    assert program(source) == "[2. 2.]\n"


@pytest.mark.parametrize("gi", ["None", "types.ModuleType('gi')"], ids=["absent", "a namesake"])
def test_nothing_needs_pygobject(program, gi):
    source = f"""if True:
        import sys, types
        sys.modules["gi"] = {gi}
        import gstcudachunk, numpy
        print(gstcudachunk.apply(numpy.ones(2), "cudachunkscale", lambda chunk: chunk))
        gstcudachunk.run("{pictures(1)} ! cudaupload ! fakesink")
        batch = next(gstcudachunk.pull("{pictures(2)} ! cudaupload ! cudachunktensor batch=2"))
        print(batch.timestamps, batch.numbers)
        try:
            batch.sample
        except gstcudachunk.Error as error:
            print("PyGObject" in str(error))
    """
    assert program(source) == "[2. 2.]\n(0, 40000000) (0, 1)\nTrue\n"


@pytest.mark.parametrize("split", [str.split, lambda line: [line]])
def test_the_module_launches_a_line(split):
    np.save("in", X)
    line = f"cudachunkfilesrc location=in.npy ! cudaupload ! {DOUBLE} ! cudadownload"
    line += " ! cudachunkfilesink location=cudaupload"
    subprocess.run([sys.executable, "-m", "gstcudachunk", "launch", "-q", *split(line)], check=True)
    assert np.array_equal(np.fromfile("cudaupload", "f4"), X.ravel() * 2)


@pytest.mark.parametrize(
    "command", [["cudachunk-doctor"], [sys.executable, "-m", "gstcudachunk", "doctor"]]
)
def test_the_doctor_tells_what_is_there_and_how_to_get_the_rest(command, backend, monkeypatch):
    monkeypatch.setenv("GST_CUDACHUNK_CUFFT", "/no/such/libcufft.so")
    report = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    rows = {line[:16].strip(): line[16:] for line in report.splitlines()}
    assert os.path.exists(rows["library"])
    assert rows["cudaupload"].startswith("ours, from /")
    assert "gstcudachunk[cufft]" in rows["cuFFT"]
    if backend == "cuda":
        assert "for CUDA" in rows["driver"]
        assert os.path.exists(rows["NVRTC"])
        assert float(rows["measured"].split()[0]) > 0
