"""cudachunkiir against SciPy, within docs/filters.md's bounds."""

import numpy as np
import pytest
from pipelines import (
    EPSILON,
    NO_WARNINGS,
    assert_within,
    audio,
    launch,
    noise,
    read,
    refusal,
    warns,
    wide,
)
from scipy import signal
from shards import parts_of, sink, source

pytestmark = [pytest.mark.usefixtures("backend", "in_folder"), NO_WARNINGS]

POLYNOMIALS = {
    "de-emphasis": ([0.054], [1, -0.946]),
    "gain": ([3], [2]),
    "longer b": (signal.firwin(40, 0.3), [2, -1]),
    "comb": ([1], [1] + [0] * 63 + [-0.9]),
    "DC blocker": ([1, -1], [1, -0.9999]),
    "integrator": ([1], [1, -1]),
    "oscillator": ([1], [1, -2 * np.cos(0.1), 1]),
    "fourfold pole": ([1], np.poly([0.875] * 4)),
    "close poles": signal.butter(6, 0.02),
    "band": signal.butter(4, [300, 3400], "bandpass", fs=48000),
    "resonator": ([0.1, 1j], [1, -0.99 * np.exp(0.3j)]),
}


def assert_filtered(result, expected):
    assert_within(result, expected, EPSILON * np.abs(expected).max(axis=0))


@pytest.mark.parametrize("name", POLYNOMIALS)
@pytest.mark.parametrize(("shape", "kind"), [((40000,), "f4"), ((2100, 3), "c8")])
def test_it_is_lfilter(through, name, shape, kind):
    b, a = POLYNOMIALS[name]
    np.save("b", b)
    np.save("a", a)
    x = noise(shape, kind)
    result = through("cudachunkiir b=b.npy a=a.npy", x, items=[1024])
    assert_filtered(result, signal.lfilter(b, a, wide(x), axis=0))


@pytest.mark.parametrize("seed", range(8))
def test_it_is_sosfilt(through, seed):
    rng = np.random.default_rng(seed)
    edge = rng.choice([0.001, 0.03, 0.4])
    sos = signal.cheby1(rng.integers(1, 9), 1, [edge, 2 * edge], "bandpass", output="sos")
    np.save("sos", sos)
    shape = [(35000,), (5000, 2), (70, 9, 11), (1,)][seed % 4]
    x = noise(shape, rng.choice(["f4", "c8", "i2"]), seed)
    result = through("cudachunkiir sos=sos.npy", x, items=[1] if len(x) < 99 else [333])
    assert_filtered(result, signal.sosfilt(sos, wide(x), axis=0))


def test_a_long_stream_does_not_drift(backend):
    x = noise(30_000_000 if backend == "cuda" else 1_100_000) + np.float32(1)
    np.save("in", x)
    result = read("in.npy", chain="cudachunkiir b=1e-5 a=1,-0.99999")
    assert_filtered(result, signal.lfilter([1e-5], [1, -0.99999], wide(x)))


@pytest.mark.parametrize(
    "setting",
    [
        "b=0.5,0.25 a=1,-0.5",
        "sos=0.5,0.25,0,1,-0.5,0",
        'sos="1 0.5 0 2 0 0; 1 0 0 1 -0.5 0"',
        'sos="[[1, 0.5, 0, 2, 0, 0], [1, 0, 0, 1, -0.5, 0]]"',
    ],
)
def test_lists_work_and_integer_audio_leaves_at_full_scale_1(through, setting):
    x = noise((500, 2), "i2")
    result = through(f"cudachunkiir {setting}", x, audio(channels=2))
    assert_filtered(result, signal.lfilter([0.5, 0.25], [1, -0.5], x / 32768, axis=0))


@pytest.mark.parametrize("seed", range(4))
def test_shards_agree_with_one_run(seed):
    rng = np.random.default_rng(seed)
    np.save("sos", signal.ellip(rng.integers(1, 7), 1, 60, rng.choice([0.1, 0.5]), output="sos"))
    np.save("in", noise((60000, 2), seed=seed) + 3)
    line = f"{source()} ! cudachunkiir sos=sos.npy ! cudachunkresample up=2 down=3 ! {sink()}"
    (whole,) = parts_of(line, 1)
    parts = parts_of(line, int(rng.integers(2, 8)))
    assert np.ptp([len(part) for part in parts]) <= 2
    assert_within(np.concatenate(parts), whole, 2 * EPSILON * np.abs(whole).max())


@pytest.mark.parametrize("pole", [1, 0.9999999])
def test_a_state_that_lasts_is_refused_in_shards_but_not_in_a_slice(pole):
    np.save("in", noise(9000))
    stage = f"cudachunkiir a=1,-{pole}"
    line = f"{source()} ! {stage} ! {sink()}".replace("SHARD", "1/2")
    assert "cannot run in a shard: the filter's state" in launch(line)
    result = read("in.npy", chain=f"{stage} ! cudachunkview index=8000:")
    assert_filtered(result, signal.lfilter([1], [1, -pole], wide(noise(9000)))[8000:])


@pytest.mark.parametrize("design", [(8, 0.02), (8, 0.01), (5, 20 / 24000, "high")])
def test_poles_too_close_for_float64_get_a_warning_and_lose_no_more_than_in_lfilter(design):
    b, a = signal.butter(*design)
    np.save("b", b)
    np.save("a", a)
    np.save("in", noise(50000))
    with warns("Give the filter as sos"):
        result = read("in.npy", chain="cudachunkiir b=b.npy a=a.npy")
    exact = signal.lfilter(*(x.astype(np.longdouble) for x in (b, a, noise(50000))))
    loss = np.abs(signal.lfilter(b, a, wide(noise(50000))) - exact).max()
    assert np.abs(result - exact).max() < 4 * loss


@pytest.mark.parametrize(
    ("setting", "text"),
    [
        ("", "b and a are not set"),
        ("a=1,-1.000001", "a has a pole outside the unit circle"),
        ("a=1,0,0,1.5", "a has a pole outside the unit circle"),
        ("a=1e-300,1e30", "a has a pole outside the unit circle"),
        ("sos=1,0,0,1,0,0,1,0,0,1,0,1.1", "Section 1 of sos has a pole outside"),
        ("a=0.0,1", "a has an a[0] of 0"),
        ("b=empty.npy", "of b has the shape (0,)"),
        ("b=long.npy", "of b has 198 numbers; the limit is 65"),
        ("sos=long.npy", "of sos has 33 sections; the limit is 32"),
        ("sos=1,0,0,1,0", "needs a row of b0"),
        ("a=table.npy", "needs one row or column"),
        ("sos=table.npy", "needs a row of b0"),
        ("sos=1,0,0,1,0,0 b=1", "sos is set, and so is b or a"),
    ],
)
def test_bad_settings_are_named(setting, text):
    for name, shape in [("in", 10), ("empty", 0), ("long", 198), ("table", (6, 2))]:
        np.save(name, noise(shape))
    assert text in refusal(f"cudaupload ! cudachunkiir {setting}")
