"""The shards joined equal one run, bit for bit."""

import shlex
import subprocess

import numpy as np
import pytest
from gi.repository import Gst
from pipelines import NO_WARNINGS, PATIENCE, joined, noise, warns
from scipy import ndimage
from shards import assert_exact, parts_of, sink, source

pytestmark = [
    pytest.mark.usefixtures("backend", "in_folder"),
    pytest.mark.filterwarnings("ignore:.*Dropped the last"),
]


def random_stage(rng):
    """Each takes and gives real items with at least one axis."""
    small, other = rng.integers(1, 6, 2)
    edge = rng.choice(["constant", "nearest", "reflect", "mirror"])
    return rng.choice(
        [
            f"cudachunkfir taps={','.join(map(str, rng.integers(1, 9, other + 2)))} "
            f"decimate={small}",
            f"cudachunkfft size={other + 5} hop={small * 2} ! cudachunkmap expr=abs(x) ! "
            "cudachunkview index=...,:2 reshape=-1 ! cudachunkview index=:,:3",
            f"cudachunkreduce items={small} op={rng.choice(['sum', 'std', 'median', 'argmax'])}",
            f"cudachunkmap expr=x[{-small}]-x[{other - 2},1]+index(0) edge={edge} type=float32",
            f"cudachunkconvolve sigma={small / 4} edge={edge}",
            f"cudachunkview index={other}:{rng.choice(['', -2, 150])}:{small}",
            f"cudachunkview reshape={small}",
            "cudachunkmap expr=x+i type=float32",
        ]
    )


def random_chain(rng):
    return " ! ".join(random_stage(rng) for _ in range(rng.integers(1, 4)))


@pytest.mark.parametrize("seed", range(8))
def test_random_chains(seed):
    rng = np.random.default_rng(seed)
    for _ in range(3):
        np.save("in", noise((rng.choice([9, 200, 333]), 3), rng.choice(["f4", "i2"])))
        upload = source(upload=f"chunk-size={rng.choice([1, 100, 9999])}")
        assert_exact(f"{upload} ! {random_chain(rng)} ! {sink()}", [rng.integers(2, 8)])


@pytest.mark.parametrize("seed", range(6))
def test_random_branches(seed):
    rng = np.random.default_rng(seed)
    np.save("in", noise((400, 3)))
    queue = rng.choice(["queue", "identity"])
    assert_exact(
        f"{source(upload='chunk-size=50 depth=1')} ! {random_stage(rng)} ! tee name=t "
        f"t. ! {queue} ! {sink('plain')} t. ! {queue} ! {random_chain(rng)} ! {sink()} "
        f"t. ! {queue} ! {random_chain(rng)} ! {sink('other')}",
        [rng.integers(2, 6)],
        ["out", "plain", "other"],
    )


@NO_WARNINGS
@pytest.mark.parametrize(
    "line",
    [
        f"{source()} ! tee name=t ! z.sink_0 t. ! cudachunkconvolve sigma=1 ! z.sink_1",
        f"{source()} ! tee name=t ! cudachunkfir taps=1,2,3 decimate=3 ! z.sink_0 "
        "t. ! cudachunkreduce items=3 axes=0,1 ! z.sink_1",
        f"{source()} ! cudachunkreduce items=4 ! z.sink_0 {source('short.npy')} ! z.sink_1",
        f"{source()} ! z.sink_0 {source('flat.npy')} ! cudachunkfir taps=1,1 ! z.sink_1",
        f"{source()} ! z.sink_0 {source('gains.npy')} ! z.sink_1",
        f"{source('flat.npy')} ! z.sink_0 {source()} ! z.sink_1",
        "cudachunkfilesrc location=in.npy shard=SHARD ! tee name=t ! cudaupload ! z.sink_0 "
        "t. ! cudaupload ! cudachunkmap expr=x[5] ! z.sink_1",
        f"{source()} ! tee name=t ! z.sink_0 t. ! y.sink_0 t. ! cudachunkfir taps=1,2 ! y.sink_1 "
        "cudachunkzip name=y expr=a[3]*b ! z.sink_1",
    ],
    ids=[
        "tee",
        "broadcast",
        "two files",
        "a plain run",
        "one value each",
        "a plain run first",
        "two uploads",
        "two zips",
    ],
)
@pytest.mark.parametrize("expr", ["a-b", "a[-2]-b[1]"])
def test_zips(line, expr):
    for name, shape in {"in": (50, 3), "short": (13, 3), "flat": 150, "gains": 50}.items():
        np.save(name, noise(shape, seed=len(name)))
    zipped = f"cudachunkzip name=z expr={expr} ! cudachunkfir taps=1,2,3 decimate=2 ! {sink()}"
    assert len(assert_exact(f"{line} {zipped}", [3, 8])) >= 7


@NO_WARNINGS
@pytest.mark.parametrize(
    "chain",
    [
        "cudachunkmap expr=x[-2]+x[1,1] edge=mirror",
        "cudachunktensor batch=3 ! cudachunkconvolve sigma=0.5",
        "cudachunktensor batch=3 ! cudachunkreduce axes=0,1 items=2",
        "cudachunktensor batch=3 ! cudachunkview index=2:",
        "cudachunktensor batch=2 ! cudachunkreduce items=2",
        *(
            "cudachunktensor batch=4 ! tee name=t ! z.sink_0 t. ! z.sink_1 "
            f"cudachunkzip name=z {rest}"
            for rest in ("expr=a-b[-1]", "expr=a*b ! cudachunkview index=1:")
        ),
    ],
)
def test_video_and_batches(chain):
    noise((14, 4, 8), "u1").tofile("in")
    frames = "cudachunkfilesrc location=in shard=SHARD ! video/x-raw,format=GRAY8,width=8,height=4"
    assert len(assert_exact(f"{frames} ! cudaupload ! {chain} ! {sink()}", [2, 9])) >= 4


def bytes_read(line):
    pipeline = Gst.parse_launch(f"{line} ! cudadownload ! fakesink")
    pipeline.set_state(Gst.State.PLAYING)
    assert pipeline.get_bus().timed_pop_filtered(PATIENCE * Gst.SECOND, Gst.MessageType.EOS)
    pipeline.set_state(Gst.State.NULL)
    return pipeline.get_by_name("up").props.stats.get_value("bytes")


@pytest.mark.parametrize(
    ("shard", "chain", "items"),
    [
        ("1/4", "cudachunkscale", 250),
        ("1/4", "cudachunkconvolve sigma=2", 8 + 250 + 8),
        ("0/1", "cudachunkview index=100:200", 100),
        ("0/1", "cudachunkmap expr=x[-3] ! queue ! cudachunkview index=-10:", 13),
        ("0/2", "cudachunkview index=100:200:10", 41),
    ],
)
def test_the_source_reads_only_what_is_needed(shard, chain, items):
    np.save("in", noise((1000, 2)))
    line = f"{source(upload='name=up')} ! {chain}".replace("SHARD", shard)
    assert bytes_read(line) == 8 * items


def test_reductions_of_the_whole_stream_combine():
    np.save("in", x := noise((50, 3)))
    line = (
        f"{source()} ! cudachunkconvolve sigma=1 ! tee name=t ! cudachunkreduce ! {sink()} "
        f"t. ! cudachunkmap expr=1 ! cudachunkreduce type=int64 ! {sink('count')}"
    )
    sums = np.concatenate(parts_of(line, 4))
    counts = np.concatenate([np.load(f"count-{k}.npy") for k in range(4)])
    assert counts[:, 0].tolist() == [12, 13, 12, 13]
    expected = ndimage.gaussian_filter(x, 1).mean(0)
    np.testing.assert_allclose(sums.sum(0) / counts.sum(0), expected, atol=1e-6)


@pytest.mark.parametrize(
    "between", ["cudadownload ! cudaupload", "tee name=t t. ! queue ! fakesink t. ! queue"]
)
def test_a_line_that_cannot_be_planned_is_cut_evenly_and_warned(between):
    np.save("in", np.ones(20, "f4"))
    line = f"{source()} ! {between} ! cudachunkfir taps=1,1 ! cudadownload"
    with warns("will not equal one run"):
        assert joined(line.replace("SHARD", "1/2")).tolist() == [1] + [2] * 9


def test_the_smoothing_line_under_mpirun(mpirun):
    np.save("volume", volume := noise((30, 20, 24)))
    line = (
        "gst-launch-1.0 cudachunkfilesrc location=volume.npy shard=auto ! cudaupload ! "
        "cudachunkconvolve sigma=2 ! cudadownload ! cudachunkfilesink location=smooth-%d.npy"
    )
    subprocess.run(shlex.split(line), check=True, timeout=120)
    whole = np.load("smooth-0.npy")
    np.testing.assert_allclose(whole, ndimage.gaussian_filter(volume, 2), atol=1e-6)
    subprocess.run(
        shlex.split(f"mpirun -n 4 {line}"), check=True, timeout=120, stdin=subprocess.DEVNULL
    )
    shards = [np.load(f"smooth-{k}.npy") for k in range(4)]
    assert [len(shard) for shard in shards] == [7, 8, 7, 8]
    assert np.concatenate(shards).tobytes() == whole.tobytes()
