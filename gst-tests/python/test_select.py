"""cudachunkselect against numpy.argwhere."""

import numpy as np
import pytest
from pipelines import (
    NO_WARNINGS,
    audio,
    joined,
    launch,
    noise,
    pictures,
    random_shape,
    refusal,
    saved,
)
from shards import in_shards

pytestmark = [pytest.mark.usefixtures("backend", "in_folder"), NO_WARNINGS]


def rows_of(x, holds):
    parts = [x.real, x.imag] if np.iscomplexobj(x) else [x]
    return np.column_stack([np.argwhere(holds), *(part[holds] for part in parts)]).astype("f8")


def assert_same(result, expected):
    assert result.dtype == expected.dtype
    assert np.array_equal(result, expected)


@pytest.mark.parametrize("seed", range(8))
def test_peaks(through, seed):
    rng = np.random.default_rng(seed)
    shape = (rng.integers(20, 200), *random_shape(rng)[1:])
    x = noise(shape, rng.choice(["f4", "f8", "i2"]), seed)
    around = np.pad(x, [(1, 1)] + [(0, 0)] * (x.ndim - 1))
    chain = 'cudachunkselect expr="x > 0.8 && x >= x[-1] && x > x[1]"'
    expected = rows_of(x, (x > 0.8) & (x >= around[:-2]) & (x > around[2:]))
    assert_same(through(chain, x, items=[1]), expected)
    assert_same(in_shards(chain, x, [rng.integers(2, 7)]), expected)


def test_complex_values_have_two_parts(through):
    x = noise((300, 2), "c8")
    assert_same(
        through("cudachunkselect expr=norm(x)>k params=k=3", x), rows_of(x, abs(x) ** 2 > 3)
    )


def test_any_value_but_0_holds(through):
    x = np.float32([0, 0.25, -3, 0, 256, 1e-30])
    assert_same(through("cudachunkselect expr=x", x), rows_of(x, x != 0))


def test_all_of_a_large_stream_may_hold(backend):
    x = noise(9_000_000 if backend == "cuda" else 90_000)
    np.save("in", x)
    result = saved("cudachunkfilesrc location=in.npy ! cudaupload ! cudachunkselect expr=1")
    assert_same(result, rows_of(x, x == x))


def test_no_detection_gives_an_empty_table():
    np.save("in", noise((99, 4)))
    line = "cudachunkfilesrc location=in.npy ! cudaupload rate=9 ! cudachunkselect expr=x>99"
    assert saved(line).shape == (0, 3)


@pytest.mark.parametrize("before", ["identity", "cudachunktensor batch=2 type=uint8 layout=nhwc"])
def test_video_has_the_axes_of_its_frames(before):
    source = f"{pictures(5, 'RGBA')} ! cudaupload ! {before}"
    frames = saved(source)
    assert_same(
        joined(f"{source} ! cudachunkselect expr=x<9 ! cudadownload"), rows_of(frames, frames < 9)
    )


def test_a_live_pipeline_plays_without_any_detection():
    source = f"audiotestsrc is-live=true num-buffers=3 ! {audio()} ! cudaupload"
    assert (
        launch(f"{source} ! cudachunkselect expr=x>1e9 ! cudadownload ! fakesink sync=true") is None
    )


@pytest.mark.parametrize(
    ("setting", "text"), [("", "expr is not set"), ("expr=y>1", "'y' is not an input")]
)
def test_bad_settings_are_named(setting, text):
    np.save("in", noise(9))
    assert text in refusal(f"cudaupload ! cudachunkselect {setting}")
