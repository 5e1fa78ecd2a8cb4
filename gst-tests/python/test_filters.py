"""cudachunkfir's methods and cudachunkresample against SciPy, within docs/filters.md's bounds."""

import os

import numpy as np
import pytest
from gi.repository import Gst
from pipelines import (
    EPSILON,
    NO_WARNINGS,
    PATIENCE,
    assert_within,
    audio,
    launch,
    needs,
    noise,
    playing,
    read,
    refusal,
    warns,
    wide,
)
from scipy import signal
from shards import in_shards

pytestmark = [pytest.mark.usefixtures("backend", "in_folder"), NO_WARNINGS]


def filtered(taps, x):
    """As lfilter, but quick for long filters. The taps may have a row for each channel."""
    columns = wide(taps).T.reshape(taps.shape[-1], *(taps.shape[:-1] or [1] * (x.ndim - 1)))
    return signal.fftconvolve(wide(x), columns, axes=0)[: len(x)]


def assert_transformed(result, taps, x, step=1):
    size = max(4096, 8 * taps.shape[-1])
    bound = np.log2(size) * EPSILON * np.abs(x).max() * np.abs(np.fft.fft(taps, size)).max()
    assert_within(result, filtered(taps, x)[::step], bound)


@pytest.mark.parametrize("seed", range(12))
def test_the_direct_method_is_lfilter(through, seed):
    rng = np.random.default_rng(seed)
    channels = rng.choice([1, 1, 3, 40, 300])
    step = rng.choice([1, 1, 2, 5, 16, 17, 700])
    x = noise((rng.integers(300, 9000 // channels + 301), channels), rng.choice(["f4", "c8", "i2"]))
    taps = noise(rng.choice([1, 10, 11, 253, 254, 290]), rng.choice(["f4", "c8"]), seed)
    np.save("taps", taps)
    chain = f"cudachunkfir taps=taps.npy method=direct decimate={step}"
    result = through(chain, x)
    size = signal.lfilter(np.abs(taps), 1, np.abs(wide(x)), axis=0)[::step]
    expected = signal.lfilter(wide(taps), 1, wide(x), axis=0)[::step]
    assert_within(result, expected, (len(taps) + 2) * EPSILON * size)
    assert in_shards(chain, x, [3]).tobytes() == result.tobytes()


@pytest.mark.parametrize(
    ("length", "shape", "kind", "taps_kind", "step"),
    [
        (1, (9000,), "f4", "f4", 1),
        (300, (20000, 3), "i2", "c8", 7),
        (1024, (20000,), "c8", "f4", 1),
        (2049, (9000,), "f8", "f4", 5000),
        (2050, (40000, 2), "c8", "c8", 1),
        (5000, (70000,), "f4", "f4", 3),
        (16384, (120000,), "c8", "f4", 1),
        (30000, (110000,), "f4", "f4", 1),
        (65536, (210000,), "c8", "f4", 1),
        (70000, (460000,), "f4", "f4", 1),
    ],
)
def test_the_fft_method_is_lfilter(through, length, shape, kind, taps_kind, step):
    taps, x = noise(length, taps_kind, 2), noise(shape, kind)
    np.save("taps", taps)
    chain = f"cudachunkfir taps=taps.npy method=fft decimate={step}"
    result = through(chain, x)
    assert_transformed(result, taps, x, step)
    assert in_shards(chain, x, [3]).tobytes() == result.tobytes()


@pytest.mark.parametrize("length", [2**18, 2**19, 2**20, 2**21, 2**22])
def test_the_longest_filters(backend, length):
    if backend == "host" and length != 2**22:
        pytest.skip("One is enough for the host's time")
    taps, x = noise(length, seed=2), noise(4 * length if backend == "cuda" else 999)
    np.save("taps", taps)
    np.save("in", x)
    bound = 24 * EPSILON * np.abs(x).max() * np.linalg.norm(taps)
    result = read("in.npy", chain="cudachunkfir taps=taps.npy")
    assert_within(result, filtered(taps[: len(x)], x), bound)


@pytest.mark.parametrize("length", [500, 3000])
def test_each_channel_may_have_its_own_long_filter(through, length):
    taps, x = noise((3, length), seed=2), noise((20000, 3))
    np.save("taps", taps)
    assert_transformed(through("cudachunkfir taps=taps.npy method=fft", x), taps, x)


@pytest.mark.parametrize("method", ["direct", "fft"])
@pytest.mark.parametrize(("length", "step"), [(1, 1), (12, 1), (700, 3), (2500, 20)])
def test_nan_and_infinity_spoil_only_what_reaches_them(through, method, length, step):
    taps, x = noise(length, seed=2), noise((30000, 2))
    clean = x.copy()
    for place in (0, 3396, 3397, 9000, 9003, 9000 + length + 5, 29999):
        x[place, 1] = np.inf if place % 2 else np.nan
        clean[place, 1] = 0
    np.save("taps", taps)
    result = through(f"cudachunkfir taps=taps.npy method={method} decimate={step}", x)
    spoilt = (filtered(np.ones(length), ~np.isfinite(x)) > 0.5)[::step]
    assert np.array_equal(~np.isfinite(result), spoilt)
    assert np.abs(result - filtered(taps, clean)[::step])[~spoilt].max() < 1e-3


@pytest.mark.parametrize(("setting", "length"), [("", 129), ("length=64", 64), ("length=1", 1)])
def test_lowpass_is_firwin(through, setting, length):
    impulse = np.eye(1, 200, dtype="f4")[0]
    result = through(f"cudachunkfir lowpass=1500 {setting}", impulse, upload="rate=12500.5")
    expected = np.pad(signal.firwin(length, 1500, fs=12500.5), (0, 200 - length))
    assert_within(result, expected, EPSILON * np.abs(expected) + 1e-15)


def latency_of(source, stage):
    """In seconds, of the stage alone."""
    pipeline = Gst.parse_launch(f"{source} name=up ! {stage} name=it ! fakesink async=false")
    pipeline.set_state(Gst.State.PLAYING)
    end = pipeline.get_bus().timed_pop_filtered(
        PATIENCE * Gst.SECOND, Gst.MessageType.EOS | Gst.MessageType.ERROR
    )
    assert end.type == Gst.MessageType.EOS
    latencies = []
    for name in ("up", "it"):
        query = Gst.Query.new_latency()
        assert pipeline.get_by_name(name).get_static_pad("src").query(query)
        latencies.append(query.parse_latency())
    pipeline.set_state(Gst.State.NULL)
    (live, before, _), (_, after, _) = latencies
    return (after - before * live) / Gst.SECOND  # Only a live latency is passed on.


@pytest.mark.parametrize(
    ("live", "upload", "method", "items"),
    [
        (False, "", "auto", 2096),
        (True, "", "auto", 0),
        (True, "max-delay=20000000", "auto", 960),
        (True, "", "fft", 2096),
        (False, "", "direct", 0),
    ],
)
def test_auto_waits_no_longer_than_max_delay_for_a_live_source(live, upload, method, items):
    source = f"audiotestsrc is-live={live} num-buffers=2 ! {audio()} ! cudaupload {upload}"
    stage = f"cudachunkfir lowpass=100 length=2000 method={method}"
    assert latency_of(source, stage) == pytest.approx(items / 48000, abs=1e-9)


def test_an_application_gets_each_result_of_a_long_filter_at_once():
    caps = Gst.Caps.from_string("tensor/strided,type=float32,dims=<0>")
    sample = Gst.Sample.new(Gst.Buffer.new_wrapped(bytes(400)), caps, None, None)
    np.save("taps", noise(3000))
    with playing("cudaupload ! cudachunkfir taps=taps.npy ! cudadownload") as through:
        assert through(sample).shape == (100,)


@pytest.mark.parametrize("sink", ["filesink", "cudachunkfilesink"])
def test_a_long_filter_after_a_tee_does_not_stall_the_preroll(sink):
    line = (
        f"audiotestsrc num-buffers=30 samplesperbuffer=100 ! {audio(rate=200)} ! cudaupload ! "
        "tee name=t ! queue ! cudadownload ! fakesink t. ! queue ! "
        f"cudachunkfir lowpass=9 length=3000 ! cudadownload ! {sink} location=out"
    )
    assert launch(line) is None
    assert np.fromfile("out", "f4").shape == (3000,)


def test_a_long_filter_does_not_stall_a_mix_with_its_own_input():
    needs("audiomixer")
    line = (
        f"audiotestsrc num-buffers=50 samplesperbuffer=100 ! {audio('F32LE', 200)} ! tee name=t "
        "t. ! queue ! cudaupload ! cudachunkfir lowpass=9 length=3000 ! cudadownload ! mix. "
        "t. ! queue ! audiomixer name=mix ! filesink location=out"
    )
    assert launch(line) is None
    assert np.fromfile("out", "f4").shape == (5000,)


def test_a_pipe_gets_each_result_of_a_long_filter_at_once():
    reading, writing = os.pipe()
    os.write(writing, bytes(400))
    line = f"fdsrc fd={reading} ! cudaupload rate=99 ! cudachunkfir lowpass=9 length=3000"
    pipeline = Gst.parse_launch(f"{line} ! cudadownload ! fakesink")
    pipeline.set_state(Gst.State.PAUSED)
    prerolled = pipeline.get_state(PATIENCE * Gst.SECOND)[0]
    pipeline.set_state(Gst.State.NULL)
    os.close(reading)
    os.close(writing)
    assert prerolled == Gst.StateChangeReturn.SUCCESS


def test_integer_audio_that_leaves_fir_unscaled_gets_a_warning(through):
    with warns("decimate=7 does not divide the rate"):
        assert through("cudachunkfir taps=1 decimate=7", np.int16([300]), audio()) == 300


def assert_resampled(result, x, up, down, taps=None):
    common = np.gcd(up, down)
    larger = max(up, down) // common
    if taps is None:
        taps = signal.firwin(20 * larger + 1, 1 / larger, window=("kaiser", 5))
        expected = signal.resample_poly(wide(x), up, down)
    else:
        expected = signal.resample_poly(wide(x), up, down, window=wide(taps))
    size = signal.resample_poly(np.abs(wide(x)), up, down, window=np.abs(wide(taps)))
    assert_within(result, expected, (len(taps) * common / up + 4) * EPSILON * size + 1e-14)


@pytest.mark.parametrize("seed", range(16))
def test_resample_is_resample_poly(through, seed):
    rng = np.random.default_rng(seed)
    ratios = [(1, 3), (3, 1), (160, 147), (160, 441), (6, 4), (1, 50), (7, 1000), (1, 10)]
    up, down = ratios[seed % 8]
    shape = (rng.choice([1, 37, 1500, 4001]), *[(), (2,), (5, 8)][rng.integers(3)])
    x = noise(shape, rng.choice(["f4", "c8", "i2"]), seed)
    taps = noise(rng.choice([1, 2, 31, 500]), seed=seed) if seed >= 8 else None
    chain = f"cudachunkresample up={up} down={down}"
    if taps is not None:
        np.save("taps", taps)
        chain += " taps=taps.npy"
    result = through(chain, x, items=[] if len(x) > 99 else [1])
    assert_resampled(result, x, up, down, taps)
    assert in_shards(chain, x, [rng.integers(2, 7)]).tobytes() == result.tobytes()


@pytest.mark.parametrize(
    ("given", "wanted", "up", "down"),
    [(44100, 48000, 160, 147), (2.4e6, 240000, 1, 10), (2.4e6 / 7, 48000, 7, 50), (1, 0.75, 3, 4)],
)
def test_a_rate_gives_the_ratio(through, given, wanted, up, down):
    x = noise(2000)
    result = through(f"cudachunkresample rate={wanted}", x, upload=f"rate={given}")
    assert_resampled(result, x, up, down)


def test_the_same_rate_gives_the_input(through):
    x = noise(100)
    assert np.array_equal(through("cudachunkresample rate=9 taps=1,2", x, upload="rate=9"), x)


@pytest.mark.parametrize(("down", "shape"), [(3, (1000, 1)), (7, (429,))])
def test_integer_audio_is_resampled_at_full_scale_1(through, down, shape):
    x = noise(3000, "i2")
    result = through(f"cudachunkresample down={down}", x, audio())
    assert result.shape == shape
    assert_resampled(result.ravel(), x / 32768, 1, down)


@pytest.mark.parametrize(
    ("line", "text"),
    [
        ("! cudachunkfir lowpass=100", "lowpass=100 needs the input's rate"),
        ("rate=200 ! cudachunkfir lowpass=100", "lowpass=100 is not below half"),
        ("! cudachunkfir lowpass=-1", "lowpass=-1 is out of range"),
        ("! cudachunkfir lowpass=1 length=0", "length=0 is out of range"),
        ("! cudachunkfir lowpass=1 taps=1", "taps and lowpass are both set"),
        ("! cudachunkfir taps=1 length=5", "lowpass is not set"),
        ("! cudachunkfir taps=empty.npy", "of taps has the shape (0,)"),
        ("! cudachunkresample", "rate is not set"),
        ("! cudachunkresample rate=8000", "rate=8000 needs the input's rate"),
        ("! cudachunkresample rate=8000 up=2", "so is up or down"),
        ("! cudachunkresample up=-1", "up=-1 is out of range"),
        ("! cudachunkresample up=200001", "up=200001 and down=1 make a ratio beyond"),
        ("rate=1000003 ! cudachunkresample rate=48000", "rate=48000 makes a ratio beyond"),
        ("! cudachunkresample up=2 taps=empty.npy", "of taps has the shape (0,)"),
    ],
)
def test_bad_settings_are_named(line, text):
    np.save("in", noise(10))
    np.save("empty", noise(0))
    assert text in refusal(f"cudaupload {line}")
