"""FIR, FFT, reduce and matmul against NumPy and SciPy, within the manual's bounds."""

import itertools

import gstcudachunk
import numpy as np
import pytest
from pipelines import EPSILON, arrays, assert_within, launch, noise, wide
from scipy import signal

pytestmark = [
    pytest.mark.usefixtures("backend"),
    pytest.mark.filterwarnings("ignore:.*Dropped the last"),
]


def assert_filtered(result, taps, x, step=1):
    size = signal.lfilter(np.abs(taps), 1, np.abs(wide(x)), axis=0)[::step]
    assert_within(
        result,
        signal.lfilter(wide(taps), 1, wide(x), axis=0)[::step],
        (len(taps) + 2) * EPSILON * size,
    )


@pytest.mark.parametrize("kind", ["f4", "c8", "i2"])
@pytest.mark.parametrize(
    ("taps", "length", "step"), [("f8", 128, 4), ("c16", 5, 1), ("f4", 1, 7), ("f4", 300, 1000)]
)
def test_fir_is_lfilter(through, kind, taps, length, step):
    taps, x = noise(length, taps, 2), noise((2001, 2), kind)
    np.save("taps", taps)
    assert_filtered(through(f"cudachunkfir taps=taps.npy decimate={step}", x), taps, x, step)


@pytest.mark.parametrize(
    ("text", "taps"),
    [("0.25,.5,2e-1", [0.25, 0.5, 0.2]), ('"[1, -2j, (3-1j)]"', [1, -2j, 3 - 1j]), ("2", [2])],
)
def test_taps_may_be_a_list(through, text, taps):
    assert_filtered(through(f"cudachunkfir taps={text}", noise(99)), np.array(taps), noise(99))


def test_each_channel_may_have_its_own_taps(through):
    taps, x = noise((3, 9), seed=2), noise((200, 3))
    np.save("taps", taps)
    result = through("cudachunkfir taps=taps.npy", x)
    for channel in range(3):
        assert_filtered(result[:, channel], taps[channel], x[:, channel])


@pytest.mark.parametrize(
    ("caps", "stored", "value"),
    [
        ("tensor/strided,type=cuint8,dims=<0>", "u1", lambda x: (x - 127.5).view("c16")),
        ("tensor/strided,type=cint16,dims=<0>", "i2", lambda x: (x * 1.0).view("c16")),
        ("tensor/strided,type=uint8,dims=<0>", "u1", lambda x: x),
        ("tensor/strided,type=float64,dims=<0>", "f8", lambda x: x.astype("f4")),
        (
            "audio/x-raw,format=U8,rate=8000,channels=1,layout=interleaved",
            "u1",
            lambda x: (x[:, None] - 128.0) / 128,
        ),
        (
            "audio/x-raw,format=S16BE,rate=8000,channels=2,layout=interleaved",
            ">i2",
            lambda x: x.reshape(-1, 2) / 32768,
        ),
    ],
)
def test_integers_are_converted_about_their_midpoint_and_only_audio_is_scaled(
    through, caps, stored, value
):
    x = np.abs(noise(200, "i2")).astype(stored)
    assert np.array_equal(through("cudachunkfir taps=1", x, caps), value(x))


def assert_transformed(result, expected, size):
    assert_within(
        result,
        expected,
        2 * np.log2(2 * size) * EPSILON * np.linalg.norm(expected, axis=-1, keepdims=True),
    )


@pytest.mark.parametrize("kind", ["f4", "c8"])
@pytest.mark.parametrize(
    ("size", "hop", "window"),
    [
        (4096, 0, "none"),
        (4096, 0, "hann"),
        (1024, 0, "none"),
        (64, 0, "none"),
        (2, 1, "none"),
        (1000, 333, "hamming"),
        (101, 150, "blackman"),
        (63, 0, "none"),
        (32768, 0, "none"),
    ],
)
def test_fft_is_numpys(through, kind, size, hop, window):
    x = noise(70 * (hop or size) + size + 1, kind)
    frames = np.lib.stride_tricks.sliding_window_view(wide(x), size)[:: hop or size]
    frames = frames * signal.get_window("boxcar" if window == "none" else window, size)
    expected = np.fft.fft(frames) if kind == "c8" else np.fft.rfft(frames)
    assert_transformed(
        through(f"cudachunkfft size={size} hop={hop} window={window}", x), expected, size
    )


@pytest.mark.parametrize(("size", "kind"), [(4096, "f4"), (4096, "c8"), (999, "f4"), (16, "f4")])
def test_chunks_of_several_batches_give_the_same_bits(through, backend, size, kind):
    if backend == "host":
        pytest.skip("Only cuFFT works in batches")
    x = noise((13_000_000 // size + 1, size), kind)
    result = through(f"cudachunkfft size={size}", x)
    assert_transformed(result[::50], np.fft.fft(x[::50])[:, : result.shape[1]], size)


def test_channels_are_transformed_apart(through):
    x = noise((640, 3), "i2")
    assert_transformed(
        through("cudachunkfft size=64", x), np.fft.rfft(x.reshape(10, 64, 3).swapaxes(1, 2)), 64
    )


@pytest.mark.parametrize("size", [16, 15])
def test_inverse_is_numpys_and_undoes_the_forward_transform(through, size):
    inverse = f"cudachunkfft size={size} inverse=true"
    x = noise((40, 2, size), "c8")
    half = np.ascontiguousarray(x[..., : size // 2 + 1])
    assert_transformed(through(inverse, x), np.fft.ifft(x), size)
    assert_transformed(through(inverse, x.ravel()), np.fft.ifft(x.reshape(-1, size)), size)
    assert_transformed(through(inverse, half), np.fft.irfft(half, size), size)
    assert_transformed(
        through(f"cudachunkfft size={size} ! {inverse}", x.real.ravel()),
        x.real.reshape(-1, size),
        size * size,
    )


@pytest.mark.parametrize(("hop", "dropped"), [(0, 36), (30, 6), (70, 30)])
def test_the_tail_is_counted(through, hop, dropped):
    with pytest.warns(gstcudachunk.PipelineWarning, match=f"last {dropped} samples"):
        through(f"cudachunkfft size=64 hop={hop}", noise(100))


def test_a_short_hop_leaves_in_parts(tmp_path):
    x = noise(12000, "c8")
    np.save(tmp_path / "in", x)
    source = f"cudachunkfilesrc location={tmp_path}/in.npy ! cudaupload"
    parts = arrays(f"{source} ! cudachunkfft size=2048 hop=1 ! cudadownload")
    assert max(part.nbytes for part in parts) <= 64 << 20
    frames = np.lib.stride_tricks.sliding_window_view(wide(x), 2048)[::97]
    assert_transformed(np.concatenate(parts)[::97], np.fft.fft(frames), 2048)


REDUCTIONS = {
    "sum": lambda x: x.sum(0),
    "mean": lambda x: x.mean(0),
    "min": lambda x: x.min(0),
    "max": lambda x: x.max(0),
    "rms": lambda x: np.sqrt((np.abs(x) ** 2).mean(0)),
}


@pytest.mark.parametrize("op", REDUCTIONS)
@pytest.mark.parametrize(
    ("shape", "kind", "items"),
    [
        ((70001,), "f4", 0),
        ((70001,), "f8", 9000),
        ((700, 5, 3), "i2", 64),
        ((50, 7), "c8", 3),
        ((9, 2), "f2", 1),
    ],
)
def test_reduce_is_numpys(through, op, shape, kind, items):
    x = noise(shape, kind)
    if kind == "c8" and op in ("min", "max"):
        with pytest.raises(gstcudachunk.PipelineError, match="abs"):
            through(f"cudachunkreduce op={op}", x)
        return
    groups = [wide(x[at : at + (items or len(x))]) for at in range(0, len(x), items or len(x))]
    expected = np.array([REDUCTIONS[op](group) for group in groups])
    size = np.array([REDUCTIONS[op](np.abs(group)) for group in groups])
    result = through(f"cudachunkreduce op={op} items={items}", x)
    assert_within(result, expected, (kind != "f8") * EPSILON * np.abs(expected) + 1e-12 * size)
    assert (result.dtype == "f8") == (kind == "f8")


@pytest.mark.parametrize("op", REDUCTIONS)
def test_nan_spoils_only_its_own_group(through, op):
    x = noise(300)
    x[150] = np.nan
    assert np.isnan(through(f"cudachunkreduce op={op} items=100", x)).tolist() == [
        False,
        True,
        False,
    ]


def test_more_than_2_to_the_32_samples_stay_accurate(backend, tmp_path):
    if backend == "host":
        pytest.skip("Too slow on the host")
    count = 2**32 + 3
    with open(tmp_path / "zeros", "wb") as sparse:
        sparse.truncate(count)
    line = f"cudachunkfilesrc location={tmp_path}/zeros ! cudaupload type=uint8 ! "
    line += "cudachunkmap expr=x+0.1 type=float32"
    assert arrays(f"{line} ! cudachunkreduce op=mean ! cudadownload")[0].tolist() == [
        np.float32(0.1)
    ]


@pytest.mark.parametrize(
    ("kind", "matrix_kind"), [("f4", "f8"), ("c8", "f4"), ("i2", "c8"), ("c8", "c16")]
)
@pytest.mark.parametrize(
    ("shape", "matrix_shape"),
    [
        ((999, 2), (2, 1)),
        ((40, 3, 64), (64, 37)),
        ((300, 513), (513, 256)),
        ((500, 31), (31,)),
        ((50,), (1, 4)),
    ],
)
def test_matmul_is_numpys_in_full_float32(through, kind, matrix_kind, shape, matrix_shape):
    x, matrix = noise(shape, kind), noise(matrix_shape, matrix_kind, 2)
    np.save("matrix", np.asfortranarray(matrix))
    rows = wide(x if x.ndim > 1 else x[:, None])
    bound = (np.sqrt(len(matrix)) + 2) * EPSILON * (np.abs(rows) @ np.abs(matrix))
    assert_within(through("cudachunkmatmul matrix=matrix.npy", x), rows @ matrix, bound)


def random_stage(rng, kind):
    """Returns a stage, its input's shape, and a check of its result."""
    shape = (int(rng.integers(1, 40)), *rng.integers(1, 5, rng.integers(0, 3)))
    if kind == "fir":
        taps, step = noise(rng.integers(1, 30), rng.choice(["f4", "c8"])), rng.integers(1, 6)
        np.save("taps", taps)
        stage = f"cudachunkfir taps=taps.npy decimate={step}"
        return stage, shape, lambda x, y: assert_filtered(y, taps, x, step)
    if kind == "fft":
        size, hop = rng.integers(5, 20), rng.integers(1, 25)

        def check(x, y):
            frames = np.lib.stride_tricks.sliding_window_view(wide(x), size, axis=0)[::hop]
            assert_transformed(y, np.fft.fft(frames)[..., : y.shape[-1]], size)

        return f"cudachunkfft size={size} hop={hop}", (shape[0] + size, *shape[1:]), check
    items = rng.integers(1, 50)

    def check(x, y):
        groups = np.split(wide(x), range(items, len(x), items))
        expected = np.array([group.sum(0) for group in groups])
        assert_within(y, expected, EPSILON * np.abs(expected) + 1e-9)

    return f"cudachunkreduce items={items}", shape, check


@pytest.mark.parametrize("kind", ["fir", "fft", "reduce"])
def test_random_shapes_are_right_in_any_cuts(through, kind):
    rng = np.random.default_rng(12)
    for _ in range(10):
        stage, shape, check = random_stage(rng, kind)
        x = noise(shape, rng.choice(["f4", "c8", "i2"]))
        check(x, through(stage, x, items=[1, 2, rng.integers(3, 9)]))


@pytest.mark.parametrize("precision", ["float32", "tf32"])
@pytest.mark.parametrize("kind", ["f4", "c8"])
def test_matmul_gives_the_same_bits_for_any_number_of_rows(through, kind, precision):
    for inner, columns in itertools.product([1, 2, 7, 64, 256, 1000], [1, 2, 5, 64]):
        x, matrix = noise((37, inner), kind), noise((inner, columns), kind, 2)
        np.save("matrix", matrix)
        stage = f"cudachunkmatmul matrix=matrix.npy precision={precision}"
        error = 2.0**-9 if precision == "tf32" else (np.sqrt(inner) + 2) * EPSILON
        result = through(stage, x, items=[1, 2, 3, 9])
        assert_within(result, wide(x) @ matrix, error * (np.abs(x) @ np.abs(matrix)))


def test_a_transform_keeps_the_dims_of_an_item_before_its_bins(through):
    assert through("cudachunkfft size=8", noise((16, 2, 3))).shape == (2, 2, 3, 5)
    assert through("cudachunkfft size=8", noise((16, 1))).shape == (2, 1, 5)


def test_tf32_is_used_only_when_asked_for(through, backend):
    x, matrix = noise((512, 256)), noise((256, 256), seed=2)
    np.save("matrix", matrix)
    result = through("cudachunkmatmul matrix=matrix.npy precision=tf32", x)
    assert_within(result, wide(x) @ matrix, 2.0**-9 * (np.abs(x) @ np.abs(matrix)))
    if backend == "host":
        assert np.array_equal(result, through("cudachunkmatmul matrix=matrix.npy", x))


@pytest.mark.parametrize(
    ("chain", "text"),
    [
        ("cudachunkfir", "taps is not set"),
        ("cudachunkfir taps=1,x", '"x", which is no finite number'),
        ("cudachunkfir taps=absent.npy", "No such file"),
        ("cudachunkfir taps=1 decimate=0", "decimate=0"),
        ("cudachunkfir taps=m.npy", "3 rows"),
        ("cudachunkfir taps=long.npy", "limit is 4194304"),
        ("cudachunkfir taps=nan.npy", "no finite"),
        ("cudachunkfft size=1", "size=1 is out of range"),
        ("cudachunkfft hop=-1", "hop=-1"),
        ("cudachunkfft size=4 hop=2", "holds whole transforms"),
        ("cudachunkreduce items=-1", "items=-1"),
        ("cudachunkmatmul", "matrix is not set"),
        ("cudachunkmatmul matrix=m.npy", "transposed"),
        (
            "cudachunkreduce ! tensor/strided(memory:CUDAChunk),type=int8",
            "downstream does not take",
        ),
    ],
)
def test_bad_settings_are_named(through, chain, text):
    np.save("m", noise((3, 4)))
    np.save("long", np.ones(2**22 + 1, "i1"))
    np.save("nan", [1, np.nan])
    with pytest.raises(gstcudachunk.PipelineError, match=text):
        through(chain, noise((9, 4)))


def test_the_spectrum_line(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    capture, taps = noise((4 * 4096 * 70 + 5, 2), "i2"), signal.firwin(128, 0.25)
    capture.tofile("capture.cs16")
    np.save("lowpass", taps)
    assert not launch(
        "cudachunkfilesrc location=capture.cs16 ! cudaupload type=cint16 ! "
        "cudachunkfir taps=lowpass.npy decimate=4 ! cudachunkfft size=4096 window=hann ! "
        'cudachunkmap expr="norm(x)" ! cudachunkreduce op=mean items=64 ! cudadownload ! '
        "cudachunkfilesink location=spectra.npy"
    )
    filtered = signal.lfilter(taps, 1, wide(capture).view("c16")[:, 0])[::4][: 70 * 4096]
    power = np.abs(np.fft.fft(filtered.reshape(70, 4096) * signal.get_window("hann", 4096))) ** 2
    assert np.load("spectra.npy").dtype == "f4"
    assert_within(
        np.load("spectra.npy"),
        np.array([power[:64].mean(0), power[64:].mean(0)]),
        1e-5 * power.mean(),
    )


@pytest.mark.parametrize(
    ("library", "chain"), [("cuFFT", "cudachunkfft"), ("cuBLAS", "cudachunkmatmul matrix=m.npy")]
)
def test_a_missing_library_is_named(through, backend, program, monkeypatch, library, chain):
    if backend == "host":
        pytest.skip("The host back end opens none")
    np.save("m", noise((1, 2)))
    for variable in ("GST_CUDACHUNK_CUFFT", "GST_CUDACHUNK_CUBLASLT"):
        monkeypatch.setenv(variable, "absent.so")
    line = f"audiotestsrc ! cudaupload ! {chain}"
    source = f"""
import gstcudachunk
try:
    next(gstcudachunk.pull({line!r}))
except gstcudachunk.Error as error:
    print(error)
"""
    assert f"needs {library} (absent.so" in program(source)
