"""cudachunkview, and reductions and transforms along any axes, against NumPy."""

import warnings

import gstcudachunk
import numpy as np
import pytest
from gi.repository import Gst
from pipelines import (
    EPSILON,
    NO_WARNINGS,
    PATIENCE,
    assert_within,
    fails,
    noise,
    random_shape,
    saved,
    warns,
    wide,
)
from scipy import signal

pytestmark = [pytest.mark.usefixtures("backend", "in_folder"), NO_WARNINGS]


def listed(numbers):
    return ",".join(map(str, numbers))


def random_slice(rng, length, steps):
    ends = ["" if rng.random() < 0.4 else rng.integers(-length - 2, length + 3) for _ in range(2)]
    return f"{ends[0]}:{ends[1]}:{rng.choice(steps)}"


def random_index(rng, shape):
    entries = [random_slice(rng, shape[0], [1, 1, 2, 5])]
    for length in shape[1:]:
        if rng.random() < 0.1:
            entries.append("None")
        number = rng.integers(-length, length)
        entries.append(
            number if rng.random() < 0.2 else random_slice(rng, length, [1, 1, -1, 2, -3])
        )
    return listed(entries)


@pytest.mark.parametrize("kind", ["u1", "i2", "f4", "f8", "c16"])
def test_random_views_are_numpys_in_any_cuts(through, kind):
    rng = np.random.default_rng(ord(kind[0]) + int(kind[1:]))
    warnings.filterwarnings("ignore", ".*Dropped the last")
    done = 0
    while done < 12:
        x = noise(random_shape(rng), kind)
        index = random_index(rng, x.shape) if rng.random() < 0.7 else ":"
        expected = eval(f"x[{index}]")
        order = 1 + rng.permutation(expected.ndim - 1)
        expected = expected.transpose(0, *order)
        chain = f"cudachunkview index={index}" + (
            f" transpose={listed(order)}" if len(order) else ""
        )
        if rng.random() < 0.5:
            dims = rng.integers(1, 9, rng.integers(1, 3))
            chain += f" reshape={listed(dims)}"
            expected = expected.ravel()[: expected.size // dims.prod() * dims.prod()].reshape(
                -1, *dims
            )
        if expected.size:
            assert np.array_equal(through(chain, x, items=[1, 3]), expected), (x.shape, chain)
            done += 1


@pytest.mark.parametrize("kind", ["u1", "i2", "f4", "f8", "c16"])
@pytest.mark.parametrize(
    ("index", "order"), [(":", (3, 2, 1)), (":,::-1,3:,::-1", (1, 3, 2)), ("::2", (2, 3, 1))]
)
def test_large_transposes_cover_every_tile(through, kind, index, order):
    x = noise((3, 17, 70, 131), kind)
    result = through(f"cudachunkview index={index} transpose={listed(order)}", x)
    assert np.array_equal(result, eval(f"x[{index}]").transpose(0, *order))


@pytest.mark.parametrize(
    ("settings", "python"),
    [
        ("index=::10,1:3,::-1", "x[::10, 1:3, ::-1]"),
        ('index="[..., -1]"', "x[..., -1]"),
        ('index="2:, np.newaxis, ..., None:2"', "x[2:, None, ..., :2]"),
        ("index=-3:", "x[-3:]"),
        ("index=:99999999999999999999,::99999999999999999999", "x[:, ::99]"),
        ("transpose=0,2,1", "x.transpose(0, 2, 1)"),
        ('transpose="(-1, -2)" reshape=-1', "x.transpose(0, 2, 1).reshape(30, -1)"),
        ("reshape=2x-1x3", "x.reshape(30, 2, 4, 3)"),
        ('reshape="()"', "x.ravel()"),
        ("", "x"),
    ],
)
def test_the_forms_that_people_write(through, settings, python):
    x = noise((30, 4, 6))
    assert np.array_equal(through(f"cudachunkview {settings}", x), eval(python))


@pytest.mark.parametrize("kind", ["u1", "u2"])
@pytest.mark.parametrize("index", ["...,0", "...,-1", ":,:,::2,1", "...,::2", ":,0", "...,::-1"])
def test_evenly_spaced_samples_are_gathered(through, kind, index):
    x = noise((5, 1, 6, 4), kind)
    assert np.array_equal(through(f"cudachunkview index={index}", x), eval(f"x[{index}]"))


def test_what_fills_no_last_item_is_counted(through):
    with warns(r"last 2 samples, too few for another item of shape \(4,\)"):
        through("cudachunkview reshape=4", noise((6, 3)))


@pytest.mark.parametrize(
    "settings", ["reshape=6,4", "reshape=2,4,6", "index=2:8,None", "reshape=3"]
)
def test_a_view_that_changes_no_byte_copies_none(settings):
    np.save("in", noise((10, 4, 6)))
    pipeline = Gst.parse_launch(
        "cudachunkfilesrc location=in.npy ! cudaupload chunk-size=384 ! "
        f"cudachunkview name=view {settings} ! cudadownload name=down ! fakesink"
    )
    pipeline.set_state(Gst.State.PLAYING)
    assert pipeline.get_bus().timed_pop_filtered(PATIENCE * Gst.SECOND, Gst.MessageType.EOS)
    pipeline.set_state(Gst.State.NULL)
    view, down = (pipeline.get_by_name(name).props.stats for name in ("view", "down"))
    assert view.get_value("chunks") == 0
    assert down.get_value("bytes") == (576 if "index" in settings else 960)


def test_a_stage_in_place_after_a_view_spares_the_other_branch():
    x = noise((10, 6))
    np.save("in", x)
    result = saved(
        "cudachunkfilesrc location=in.npy ! cudaupload ! tee name=t ! cudachunkview reshape=2,3 ! "
        "cudachunkscale ! cudachunkview reshape=6 ! z.sink_0 t. ! z.sink_1 "
        "cudachunkzip name=z expr=a-b"
    )
    assert np.array_equal(result, x)


def test_a_stop_ends_an_endless_source():
    line = "audiotestsrc ! audio/x-raw,format=F32LE,channels=1 ! cudaupload"
    assert np.array_equal(
        saved(f"{line} ! cudachunkview index=1500:5000:7"),
        saved(line.replace("src", "src num-buffers=5"))[1500:5000:7],
    )
    with fails("only cudachunkfilesrc tells how long"):
        list(gstcudachunk.pull(f"{line} ! cudachunkview index=-5: ! cudadownload"))


def flat(function):
    """For a function of one axis."""

    def over(x, axes):
        x = np.moveaxis(x, axes, range(-len(axes), 0))
        return function(x.reshape(*x.shape[: x.ndim - len(axes)], -1))

    return over


def histograms(x, bins=7, ends=(-1.5, 40)):
    return np.apply_along_axis(lambda row: np.histogram(row, bins, ends)[0], -1, x)


REDUCTIONS = {
    "sum": lambda x, axes: wide(x).sum(axes),
    "mean": lambda x, axes: wide(x).mean(axes),
    "min": np.min,
    "max": np.max,
    "rms": lambda x, axes: np.sqrt((np.abs(wide(x)) ** 2).mean(axes)),
    "std": lambda x, axes: wide(x).std(axes),
    "var": lambda x, axes: wide(x).var(axes),
    "median": lambda x, axes: np.median(wide(x), axes),
    "argmin": flat(lambda x: x.argmin(-1)),
    "argmax": flat(lambda x: x.argmax(-1)),
    "histogram": flat(histograms),
}


def reduction(op):
    return f"cudachunkreduce op={op}" + (" bins=7 range=-1.5,40" if op == "histogram" else "")


def assert_reduced(through, op, x, axes, items=0, cuts=()):
    chain = f"{reduction(op)} axes={listed(axes)} items={items}"
    axes = tuple(sorted(axis % x.ndim for axis in axes))
    if 0 in axes:
        groups = np.split(x, range(items or len(x), len(x), items or len(x)))
        expected = np.array([REDUCTIONS[op](group, axes) for group in groups])
    else:
        expected = REDUCTIONS[op](x, axes)
    result = through(chain, x, items=cuts)
    if op in ("argmin", "argmax", "histogram"):
        assert result.dtype == "i8"
        assert np.array_equal(result, expected), (chain, x.shape, x.dtype)
    else:
        error = 1e-12 if x.dtype == "f8" else EPSILON
        assert_within(result, expected, error * np.abs(expected) + 1e-10)


@pytest.mark.parametrize("op", REDUCTIONS)
def test_random_reductions_are_numpys_in_any_cuts(through, op):
    rng = np.random.default_rng(list(op.encode()))
    kinds = ["f4", "i2", "u1", "f8", "i8", "u2", "i1"]
    kinds += ["c8"] if op in ("sum", "mean", "rms", "std", "var") else []
    for _ in range(10):
        x = noise(random_shape(rng), rng.choice(kinds))
        axes = rng.permutation(x.ndim)[: rng.integers(1, x.ndim + 1)]
        items = rng.choice([0, 1, 2, 5]) if 0 in axes else 0
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".*more digits")
            assert_reduced(through, op, x, axes - x.ndim * rng.integers(2), items, [1, 2])


@pytest.mark.parametrize("op", REDUCTIONS)
@pytest.mark.parametrize(
    ("axes", "items"), [((1, 2), 0), ((0, 1, 2, 3), 0), ((0, 1, 2), 4), ((0, 2), 0)]
)
def test_long_reductions_use_many_lanes(through, op, axes, items):
    assert_reduced(through, op, noise((9, 70, 150, 3)) * 20, axes, items)


@pytest.mark.parametrize("op", ["std", "var", "median", "argmin", "argmax", "histogram"])
def test_nan_infinity_and_ties_are_as_in_numpy(through, op):
    x = np.tile(np.array([3, -0.0, 1, 3, 0, 2], "f4"), (5, 100))
    x[1, [77, 400]] = np.nan, -np.nan
    x[2, 5] = np.inf
    x[3] = -np.inf
    with np.errstate(invalid="ignore"):
        expected = REDUCTIONS[op](x, (1,))
    result = through(f"{reduction(op)} axes=1", x)
    np.testing.assert_allclose(result, expected, EPSILON)


def test_a_mean_far_from_zero_costs_the_variance_no_digits(through):
    x = noise(5000, "f8") + 1e9
    np.testing.assert_allclose(through("cudachunkreduce op=var", x), x.var(), 1e-10)


def test_argmax_tells_large_integers_apart(through):
    assert through("cudachunkreduce op=argmax", 2**62 + np.array([0, 2, 1, 2])).tolist() == [1]


@pytest.mark.parametrize("kind", ["f4", "f8"])
@pytest.mark.parametrize(
    ("bins", "ends"), [(10, (0, 1)), (333, (-0.7, 0.9)), (20000, (0, 3)), (4, (1, 1))]
)
def test_values_on_and_beside_the_edges_fall_into_numpys_bins(through, kind, bins, ends):
    edges = np.histogram_bin_edges(np.zeros(1, kind), bins, ends)
    x = np.tile([edges, np.nextafter(edges, -np.inf), np.nextafter(edges, np.inf)], 3).ravel()
    result = through(f"cudachunkreduce op=histogram bins={bins} range={listed(ends)}", x)
    assert np.array_equal(result[0], np.histogram(x, bins, ends)[0])


def test_a_master_dark_is_sorted_in_several_batches(through):
    x = np.abs(noise((21, 512, 400), "i2")).astype("u2")
    assert np.array_equal(through("cudachunkreduce op=median", x)[0], np.median(x, 0))


def assert_transformed(result, expected):
    assert_within(result, expected, 40 * EPSILON * np.sqrt((np.abs(expected) ** 2).mean()) + 1e-30)


@pytest.mark.parametrize("kind", ["f4", "c8", "i2"])
@pytest.mark.parametrize(
    ("shape", "axes"),
    [
        ((5, 16, 32), (1, 2)),
        ((3, 7, 20, 9), (-1, 1)),
        ((4, 6, 5, 8), (1, 2, 3)),
        ((3, 1, 5), (2, 1)),
    ],
)
def test_transforms_of_several_axes_are_numpys(through, kind, shape, axes):
    x, fft = noise(shape, kind), f"cudachunkfft axes={listed(axes)}"
    whole = np.fft.fftn(wide(x), axes=axes)
    assert_transformed(through(fft, x), whole if kind == "c8" else np.fft.rfftn(x, axes=axes))
    assert_transformed(through(f"{fft} shift=true", x), np.fft.fftshift(whole, axes))
    assert_transformed(
        through(f"{fft} shift=true inverse=true", x),
        np.fft.ifftn(np.fft.ifftshift(wide(x), axes), axes=axes),
    )


@pytest.mark.parametrize("size", [16, 15])
def test_size_tells_the_inverse_of_half_a_spectrum(through, size):
    x = noise((4, 6, size))
    fft = "cudachunkfft axes=1,2"
    assert_transformed(through(f"{fft} ! {fft} inverse=true size={size}", x), wide(x))


def test_without_size_the_inverse_is_complex(through):
    x = noise((2, 3, 513), "c8")
    assert_transformed(through("cudachunkfft axes=1,2 ! cudachunkfft axes=1,2 inverse=1", x), x)


def test_a_window_weights_each_axis(through):
    x = noise((3, 8, 6), "c8")
    window = np.outer(signal.get_window("hann", 8), signal.get_window("hann", 6))
    assert_transformed(through("cudachunkfft axes=1,2 window=hann", x), np.fft.fft2(x * window))


@pytest.mark.parametrize("kind", ["f4", "c8"])
@pytest.mark.parametrize("size", [16, 15])
def test_transforms_along_time_shift_too(through, kind, size):
    x, fft = noise(9 * size, kind), f"cudachunkfft size={size} shift=true"
    rows = wide(x).reshape(9, size)
    assert_transformed(through(fft, x), np.fft.fftshift(np.fft.fft(rows), 1))
    assert_transformed(through(f"{fft} ! {fft} inverse=true", x), rows + 0j)


@pytest.mark.parametrize(
    ("chain", "text"),
    [
        ("cudachunkview index=3", "write 3:4"),
        ("cudachunkview index=::-1", "only a positive step"),
        ("cudachunkview index=None", "only a slice"),
        ("cudachunkview index=:,:,:,:", "4 entries, but the stream has 3 axes"),
        ("cudachunkview index=:,4", "beyond axis 1, whose length is 4"),
        ("cudachunkview index=:,:,3:2", "nothing of axis 2"),
        ("cudachunkview index=:,::0", "step of 0"),
        ("cudachunkview index=:,[1,2]", "no slice"),
        ("cudachunkview index=...,...", "more than once"),
        ("cudachunkview transpose=1,0", "counting from 1"),
        ("cudachunkview transpose=2,2", "a second time"),
        ("cudachunkview transpose=3,1", "names axis 3"),
        ("cudachunkview reshape=-1,-1", "one may be -1"),
        ("cudachunkview reshape=5,-1", "do not divide"),
        ("cudachunkview reshape=2.5", "whole numbers"),
        ("cudachunkview reshape=2000000,2000000", "1 TiB"),
        ("cudachunkreduce axes=3", "names axis 3"),
        ("cudachunkreduce range=0,256", "only for op=histogram"),
        ("cudachunkfft axes=1,2 size=64", "neither pads nor cuts"),
        ("cudachunkreduce axes=2,-1", "a second time"),
        ("cudachunkreduce axes=1 items=3", "not among axes"),
        ("cudachunkreduce op=histogram", "needs range"),
        ("cudachunkreduce op=histogram range=2,1", "the lowest value and then"),
        ("cudachunkreduce op=histogram range=0,inf", "finite"),
        ("cudachunkreduce op=histogram range=0,1e300", "too wide"),
        ("cudachunkreduce op=histogram range=0,1 bins=0", "out of range"),
        ("cudachunkreduce op=histogram range=0,1 bins=16777216", "268435456 counts"),
        ("cudachunkreduce op=histogram range=0,1 type=float32", "int64"),
        ("cudachunkreduce op=median items=99999999999", "do not fit"),
        ("cudachunkmap expr=complex(x,1) ! cudachunkreduce op=median", "no median"),
        ("cudachunkmap expr=complex(x,1) ! cudachunkreduce op=argmax", "no minimum or maximum"),
        ("cudachunkfft axes=0,1", "which is time"),
        ("cudachunkfft axes=1,2,3,4", "1 to 3"),
        ("cudachunkfft axes=1,2 hop=3", "cannot apply"),
    ],
)
def test_bad_settings_are_named(through, chain, text):
    with fails(text):
        through(chain, noise((9, 4, 6)))
