"""Neighbours, index(), median() and cudachunkconvolve against NumPy and SciPy."""

import shutil

import numpy as np
import pytest
from pipelines import (
    EPSILON,
    NO_WARNINGS,
    arrays,
    assert_within,
    fails,
    launch,
    noise,
    random_shape,
    saved,
    wide,
)
from scipy import ndimage

pytestmark = [pytest.mark.usefixtures("backend", "in_folder"), NO_WARNINGS]

# What numpy.pad calls them.
EDGES = {
    "constant": "constant",
    "nearest": "edge",
    "reflect": "symmetric",
    "mirror": "reflect",
    "wrap": "wrap",
}


def shifted(x, offsets, edge="constant"):
    for axis, offset in enumerate(offsets):
        reach = abs(offset)
        widths = [(reach, reach) if n == axis else (0, 0) for n in range(x.ndim)]
        x = np.pad(x, widths, EDGES[edge]).take(np.arange(x.shape[axis]) + reach + offset, axis)
    return x


def neighbour(name, offsets):
    return f"{name}[{','.join(map(str, offsets))}]"


@pytest.mark.parametrize("edge", EDGES)
def test_random_neighbours_are_right_in_any_cuts(through, edge):
    rng = np.random.default_rng(len(edge))
    for _ in range(6):
        x = noise(random_shape(rng), rng.choice(["f4", "c8", "i2", "u1", "f8", "f2"]))
        first, second = (rng.integers(-4, 5, rng.integers(1, x.ndim + 1)) for _ in range(2))
        if edge == "wrap":
            first[0] = second[0] = 0
        kind = np.result_type(x, np.float32)
        expr = f"{neighbour('x', first)} - 2 * {neighbour('x', second)} + x"
        result = through(f'cudachunkmap expr="{expr}" edge={edge} type={kind}', x, items=[1, 2])
        x = x.astype(kind)
        expected = shifted(x, first, edge) - 2 * shifted(x, second, edge) + x
        assert np.array_equal(result, expected), (x.shape, expr)


@pytest.mark.parametrize("shape", [(19, 21, 70), (9, 3, 37, 13, 3), (5000,), (700, 3)])
def test_a_stencil_with_arrays_and_places_covers_every_tile(through, shape):
    x, gain = noise(shape, "i2"), noise(shape[-1:] if len(shape) > 1 else (1,), "i2", 2)
    np.save("gain", gain)
    steps = [step * unit for unit in np.eye(x.ndim, dtype=int) for step in (-1, 1)]
    total = " + ".join(neighbour("x", step) for step in steps)
    chain = f'cudachunkmap expr="({total}) * gain + i + ch + index(-1)" arrays=gain=gain.npy'
    places = np.indices(shape)[-1]
    expected = sum(shifted(x.astype(int), step, "mirror") for step in steps) * gain
    expected += np.arange(x.size).reshape(shape) + places * (2 if x.ndim > 1 else 1)
    assert np.array_equal(through(f"{chain} edge=mirror type=int32", x), expected)


@pytest.mark.parametrize("axis", [0, 1, 2, -1, -3])
def test_index_is_the_place_on_an_axis(through, axis):
    x = noise((7, 3, 5))
    result = through(f'cudachunkmap expr="index({axis})"', x)
    assert np.array_equal(result, np.indices(x.shape)[axis])


@pytest.mark.parametrize("count", [1, 2, 3, 4, 5, 9, 14, 26, 27])
def test_median_is_numpys(through, count):
    x = noise(600)
    x[300] = np.nan
    values = ", ".join(f"x[{-n}]" for n in range(count))
    expected = np.median([shifted(x, [-n]) for n in range(count)], 0)
    result = through(f'cudachunkmap expr="median({values})"', x)
    assert np.array_equal(result, expected, equal_nan=True)


def test_a_param_or_an_array_may_have_a_new_functions_name(through):
    x = noise((4, 3))
    np.save("index", [1, 2, 3])
    expr = "median(x, median, index) + index(1)"
    result = through(f'cudachunkmap expr="{expr}" params=median=2 arrays=index=index.npy', x)
    middle = np.median(np.broadcast_arrays(x, 2, [1, 2, 3]), 0).astype("f4")
    assert np.array_equal(result, middle + np.arange(3, dtype="f4"))


def test_an_fm_demodulator_is_one_expression(through):
    steps = np.linspace(-1, 1, 999)
    x = np.exp(1j * np.cumsum(steps)).astype("c8")
    result = through('cudachunkmap expr="arg(x * conj(x[-1]))"', x)
    assert_within(result[1:], steps[1:], 1e-6)


def zipped(expr, *inputs, chunks=(1, 1 << 20)):
    line = f"cudachunkzip name=z {expr} ! cudadownload ! cudachunkfilesink location=out.npy"
    for n, x in enumerate(inputs):
        np.save(f"in{n}", x)
        line += f" cudachunkfilesrc location=in{n}.npy ! cudaupload chunk-size={chunks[n]} ! z."
    error = launch(line)
    return error or np.load("out.npy")


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ((4, 5), ()),
        ((), (4, 5)),
        ((4, 5), (1,)),
        ((4, 1), (5,)),
        ((1, 40), (2, 3, 1)),
        ((3,), (3,)),
    ],
)
@pytest.mark.parametrize("chunks", [(1, 999), (999, 1), (250, 60)])
def test_zip_broadcasts_items_and_reads_the_neighbours_of_each(first, second, chunks):
    a, b = noise((23, *first), "i2"), noise((23, *second), "f4", 2)
    offsets = [1, -1][: b.ndim]
    result = zipped(
        f'expr="a[-2] * {neighbour("b", offsets)}" edge=nearest type=float32', a, b, chunks=chunks
    )
    pairs = zip(shifted(a, [-2], "nearest"), shifted(b, offsets, "nearest"), strict=True)
    assert np.array_equal(result, [one * other for one, other in pairs])


def test_a_plain_run_still_pairs_sample_by_sample():
    a, b = noise((6, 4, 5)), noise(120, seed=2)
    assert np.array_equal(zipped("expr=a+b", a, b), a + b.reshape(a.shape))
    assert np.array_equal(zipped("expr=a+b[1]", a, b), a + shifted(b.reshape(a.shape), [1]))
    assert "reshape=1" in zipped("expr=a+b", a, b[:7])
    assert "does not broadcast" in zipped("expr=a+b", a, noise((6, 4)))


def test_each_frame_is_scaled_by_its_own_maximum():
    x = noise((9, 4, 5))
    x.tofile("in")
    result = saved(
        "filesrc location=in ! cudaupload dims=4,5 chunk-size=160 ! tee name=t ! z.sink_0 "
        "t. ! cudachunkreduce op=max axes=1,2 ! cudachunkmap expr=2*x ! z.sink_1 "
        "cudachunkzip name=z expr=a/b"
    )
    assert np.array_equal(result, x / (2 * x.max((1, 2), keepdims=True)))


@pytest.mark.parametrize("edge", EDGES)
def test_convolve_is_scipys(through, edge):
    rng = np.random.default_rng(len(edge))
    for _ in range(8):
        x = noise(random_shape(rng), rng.choice(["f4", "c8", "i2", "u1", "f8"]))
        shape = rng.integers(1, 5, rng.integers(1, x.ndim + 1))
        if edge == "wrap" and len(shape) == x.ndim:
            shape[0] = 1
        weights = noise(shape, rng.choice(["f4", "f8", "c8"]), 2)
        np.save("weights", weights)
        full = wide(weights)[(None,) * (x.ndim - weights.ndim)]
        size = ndimage.convolve(np.abs(wide(x)), np.abs(full), mode=edge)
        result = through(f"cudachunkconvolve weights=weights.npy edge={edge}", x, items=[1, 2])
        assert result.dtype in ("f4", "c8")
        assert_within(
            result, ndimage.convolve(wide(x), full, mode=edge), (full.size + 3) * EPSILON * size
        )


@pytest.mark.parametrize("edge", ["", "constant", "nearest", "mirror"])
def test_sigma_is_scipys_gaussian_filter(through, edge):
    rng = np.random.default_rng(len(edge))
    for _ in range(5):
        x = noise(random_shape(rng), rng.choice(["f4", "c8", "u2"]))
        sigma = rng.choice([0, 0.1, 0.7, 2], rng.choice([1, x.ndim]))
        chain = f"cudachunkconvolve sigma={','.join(map(str, sigma))} {edge and f'edge={edge}'}"
        expected = ndimage.gaussian_filter(
            wide(x), np.broadcast_to(sigma, x.ndim), mode=edge or "reflect"
        )
        assert_within(through(chain, x, items=[1]), expected, 20 * EPSILON * np.abs(x).max())


@pytest.mark.parametrize(
    ("item", "dtype", "weights_type", "edge"),
    [
        ((515, 511), "f4", "f4", "reflect"),
        ((3, 87383), "c8", "f4", "constant"),
        ((262147,), "i2", "f8", "mirror"),
        ((512, 512), "u1", "c8", "nearest"),
    ],
)
def test_large_items_one_by_one_convolve_as_many_do(through, item, dtype, weights_type, edge):
    x = noise((7, *item), dtype)
    weights = noise((4,) + (1,) * len(item), weights_type, 2)
    np.save("weights", weights)
    size = ndimage.convolve(np.abs(wide(x)), np.abs(wide(weights)), mode=edge)
    result = through(f"cudachunkconvolve weights=weights.npy edge={edge}", x, items=[1, 2, 7])
    assert_within(result, ndimage.convolve(wide(x), wide(weights), mode=edge), 7 * EPSILON * size)


def test_a_weight_of_zero_spreads_no_nan(through):
    x = np.array([1, np.nan, 3, 4], "f4")
    result = through("cudachunkconvolve weights=1,0,2", x)
    assert np.array_equal(result, ndimage.convolve(x, [1, 0, 2]), equal_nan=True)


def test_diffusion_is_right_across_chunks(through, backend):
    if backend == "host":
        pytest.skip("CUDA files need a GPU")
    source = shutil.which("diffuse.cu", mode=0)
    chain = f"cudachunkkernel location={source} entry=diffuse params=rate=0.125"
    x = noise((20, 6, 7), "i2").astype("f4")
    expected = x + ndimage.laplace(x, mode="nearest") / 8
    assert np.array_equal(through(f"{chain} history=1 lookahead=1", x, items=[1, 2]), expected)
    assert np.array_equal(through(f"{chain} history=5 lookahead=3", x, items=[1, 2]), expected)
    assert np.array_equal(through(chain, np.array([x, x])), [expected, expected])


@pytest.mark.parametrize(
    ("chain", "text"),
    [
        ("cudachunkmap expr=x[0,0,1]", "3 offsets, but has 2 axes"),
        ("cudachunkmap expr=x[0.5]", "whole constant"),
        ("cudachunkmap expr=x[i]", "whole constant"),
        ("cudachunkmap expr=x[k] params=k=1", "whole constant"),
        ("cudachunkmap expr=k[1] params=k=1", "only an input"),
        ("cudachunkmap expr=x[65537]", "limit for an offset is 65536"),
        ("cudachunkmap expr=x[1", "the ']'"),
        ("cudachunkmap expr=x[1] edge=wrap", "Time cannot wrap"),
        ("cudachunkmap expr=index(2)", "no axis 2"),
        (f"cudachunkmap expr=median({'x,' * 27}x)", "1 to 27 arguments"),
        ("cudachunkmap expr=" + "+".join(f"x[{n}]" for n in range(257)), "256 neighbours"),
        ("cudachunkview reshape=1,1,1,1,1,1,1,1,4 ! cudachunkmap expr=x[1]", "the limit is 8"),
        ("cudachunkconvolve", "Set either"),
        ("cudachunkconvolve sigma=1 weights=1", "Set either"),
        ("cudachunkconvolve sigma=-1", "0 to 8192"),
        ("cudachunkconvolve sigma=1,a", "not a list"),
        ("cudachunkconvolve sigma=1,1,1", "3 numbers, but the stream has 2 axes"),
        ("cudachunkconvolve sigma=1 edge=wrap", "Time cannot wrap"),
        ("cudachunkconvolve weights=cube.npy", "the stream has 2 axes"),
        ("cudachunkconvolve weights=long.npy", "1 to 65536"),
        ("cudachunkkernel lookahead=-1", "out of range"),
    ],
)
def test_bad_settings_are_named(through, chain, text):
    np.save("cube", noise((3, 3, 3)))
    np.save("long", noise(65537))
    with fails(text):
        through(chain, noise((9, 4)))


def test_a_reach_that_cannot_fit_is_refused_at_once():
    np.save("in", np.zeros((1, 4096, 4096), "u1"))
    with fails("reach along time is 131072 items"):
        arrays(
            "cudachunkfilesrc location=in.npy ! cudaupload ! "
            "cudachunkmap expr=x[-65536]+x[65536] ! cudadownload"
        )


def test_the_binning_line():
    scan = np.abs(noise((2, 2048, 2048), "i2")).astype("u2")
    dark, gain = noise((2048, 2048), seed=2), noise((2048, 2048), seed=3)
    for name, values in {"scan": scan, "dark": dark, "gain": gain}.items():
        np.save(name, values)
    assert not launch(
        'cudachunkfilesrc location=scan.npy ! cudaupload ! cudachunkmap expr="(x - dark) * gain" '
        'arrays="dark=dark.npy,gain=gain.npy" type=float32 ! '
        'cudachunkmap expr="median(x, x[0,-1,0], x[0,1,0], x[0,0,-1], x[0,0,1])" edge=nearest ! '
        "cudachunkview reshape=1024,2,1024,2 ! cudachunkreduce op=sum axes=2,4 ! cudadownload ! "
        "cudachunkfilesink location=binned.npy"
    )
    cross = ndimage.generate_binary_structure(2, 1)[None]
    clean = ndimage.median_filter((scan - dark) * gain, footprint=cross, mode="nearest")
    expected = clean.reshape(2, 1024, 2, 1024, 2).sum((2, 4), "f8").astype("f4")
    assert np.array_equal(np.load("binned.npy"), expected)
