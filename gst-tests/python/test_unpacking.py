"""Chunks that are unpacked on the device must be the host's, byte for byte."""

import os
from pathlib import Path

import gstcudachunk
import numpy as np
import pytest
from gi.repository import Gst
from pipelines import NO_WARNINGS, PATIENCE, launch, read
from stores import (
    TYPES,
    assert_fails_after,
    assert_reads,
    assert_same,
    counts,
    error_of,
    flip,
    needs_nvcomp,
    overwrite,
    random_grid,
)

h5py = pytest.importorskip("h5py")
hdf5plugin = pytest.importorskip("hdf5plugin")
zarr = pytest.importorskip("zarr")
numcodecs = pytest.importorskip("numcodecs")
pytestmark = [pytest.mark.usefixtures("in_folder", "nvcomp"), NO_WARNINGS]

FILTERS = {
    "lz4": hdf5plugin.LZ4(),
    "small lz4": {**hdf5plugin.LZ4(nbytes=100), "shuffle": True},
    "zstd": {**hdf5plugin.Zstd(), "shuffle": True, "fletcher32": True},
    "bitshuffle": hdf5plugin.Bitshuffle(),
    "bitshuffle alone": hdf5plugin.Bitshuffle(nelems=24, cname="none"),
    "bitshuffle zstd": hdf5plugin.Bitshuffle(nelems=256, cname="zstd"),
}


@pytest.fixture
def nvcomp(backend):
    needs_nvcomp(backend)


def save(x, filters, **options):
    with h5py.File("in.h5", "w") as file:
        file.create_dataset("x", data=x, maxshape=(None,) * x.ndim, **FILTERS[filters], **options)
    return x


def memories_of(source, upload=""):
    """The kinds of memory that the source gives, which show whether the host had to step in."""
    pipeline = Gst.parse_launch(
        f"cudachunkfilesrc name=src location={source} ! cudaupload {upload} ! fakesink"
    )
    kinds = set()

    def note(_, info):
        kinds.add("device" if info.get_buffer().peek_memory(0).is_type("CUDAChunk") else "host")
        return Gst.PadProbeReturn.OK

    pipeline.get_by_name("src").get_static_pad("src").add_probe(Gst.PadProbeType.BUFFER, note)
    pipeline.set_state(Gst.State.PLAYING)
    end = pipeline.get_bus().timed_pop_filtered(
        PATIENCE * Gst.SECOND, Gst.MessageType.EOS | Gst.MessageType.ERROR
    )
    pipeline.set_state(Gst.State.NULL)
    assert end.type == Gst.MessageType.EOS, end.parse_error()
    return kinds


def assert_unpacks(source, expected):
    assert_reads(f"{source} unpack=gpu", expected)
    assert memories_of(f"{source} unpack=gpu") == {"device"}


@pytest.mark.parametrize("filters", FILTERS)
@pytest.mark.parametrize("seed", range(6))
def test_hdf5(filters, seed):
    rng = np.random.default_rng([seed, *filters.encode()])
    shape, chunks = random_grid(rng)
    kind = rng.choice(["<", ">"]) + rng.choice(TYPES[:-2])
    assert_unpacks("in.h5", save(counts(shape, kind, seed), filters, chunks=chunks))


@pytest.mark.parametrize("seed", range(12))
def test_zarr_in_either_order_with_missing_chunks(seed):
    rng = np.random.default_rng(seed)
    shape, chunks = random_grid(rng)
    x = counts(shape, rng.choice(["<", ">"]) + TYPES[-2 - seed], seed)
    x[len(x) // 2 :] = 3
    codec = [numcodecs.LZ4(), numcodecs.Zstd(), numcodecs.Zstd(checksum=True)][seed % 3]
    options = {"chunks": chunks, "fill_value": 3, "order": "CF"[seed % 2], "compressors": codec}
    zarr.create_array("in.zarr", data=x, zarr_format=2, **options)
    assert_unpacks("in.zarr", x)


def variety(rng, size):
    """Bytes of the kinds that lead zstd and LZ4 to each of their sorts of block."""
    parts = []
    while sum(map(len, parts)) < size:
        length = int(rng.choice([3, 40, 1000, 70_000, 300_000]))
        period = rng.integers(0, 256, rng.choice([1, 2, 7, 300, 66_000]), "u1")
        kinds = [
            rng.integers(0, 256, length),
            rng.poisson(rng.choice([0.01, 1, 30]), length),
            np.resize(period, length),
            np.arange(length, dtype="u4").view("u1"),
            np.concatenate(parts)[:length] if parts else period,
        ]
        parts.append(kinds[rng.integers(len(kinds))].astype("u1"))
    return np.concatenate(parts)[:size]


@pytest.mark.parametrize("level", [-5, 1, 3, 9, 19, None])
@pytest.mark.parametrize("size", [1, 100, 5000, 131_072, 400_001, 3 << 20])
def test_many_valid_chunks(backend, level, size):
    rng = np.random.default_rng(size)
    count = min((12 << 20) // size, 200) if backend == "cuda" else 2
    x = np.stack([variety(rng, size) for _ in range(count)])
    codec = (
        numcodecs.LZ4() if level is None else numcodecs.Zstd(min(level, 19 if size < 1e6 else 12))
    )
    zarr.create_array("in.zarr", data=x, zarr_format=2, chunks=(1, size), compressors=codec)
    assert_same(read("in.zarr unpack=gpu"), x)
    assert memories_of("in.zarr unpack=gpu") == {"device"}


def test_the_counting_line(backend):
    x = counts((100 if backend == "cuda" else 3, 512, 1024))
    with h5py.File("scan.h5", "w") as file:
        file.create_dataset(
            "/entry/data/data", data=x, chunks=(1, 512, 1024), **FILTERS["bitshuffle"]
        )
    line = (
        "cudachunkfilesrc location=scan.h5 dataset=/entry/data/data ! cudaupload "
        "! cudachunkreduce op=sum axes=1,2 type=int64 ! cudadownload "
        "! cudachunkfilesink location=counts.npy"
    )
    assert launch(line) is None
    assert_same(np.load("counts.npy"), x.sum((1, 2), "i8"))


def test_a_chunk_that_skipped_its_filter():
    x = save(counts((4, 5000)), "bitshuffle", chunks=(1, 5000))
    with h5py.File("in.h5", "a") as file:
        file["x"].id.write_direct_chunk((2, 0), x[2].tobytes(), 1)
    assert_unpacks("in.h5", x)


def test_many_batches_through_slow_stages_and_a_tee(backend):
    x = save(
        counts((400 if backend == "cuda" else 24, 300, 500)), "bitshuffle", chunks=(1, 300, 500)
    )
    source = "cudachunkfilesrc location=in.h5 unpack=gpu ! queue ! cudaupload chunk-size=40000"
    line = (
        f"{source} ! tee name=t ! cudachunkreduce op=sum axes=1,2 type=int64 ! cudadownload "
        "! cudachunkfilesink location=sums.npy t. ! cudachunkmap expr=x type=uint16 "
        "! cudadownload ! cudachunkfilesink location=same.npy"
    )
    assert launch(line) is None
    assert_same(np.load("sums.npy"), x.sum((1, 2), "i8"))
    assert_same(np.load("same.npy"), x)


def test_regrouped_items_may_span_files():
    x = counts((12, 40))
    for n, part in enumerate([x[:5], x[5:6], x[6:]]):
        save(part, "bitshuffle", chunks=(2, 40))
        os.rename("in.h5", f"{n}.h5")
    assert_same(read("*.h5 unpack=gpu", "dims=3,40 chunk-size=10"), x.reshape(4, 3, 40))


@pytest.mark.parametrize(
    ("filters", "offset", "data", "text"),
    [
        ("bitshuffle", 0, b"\1", "holds 7205"),
        ("bitshuffle", 12, b"\1", "ends too early"),
        ("bitshuffle", 16, b"\xff" * 60, "LZ4 cannot unpack it"),
        ("zstd", 30, b"\xff" * 9, "fails its Fletcher-32"),
    ],
)
def test_damage_follows_the_good_items(filters, offset, data, text):
    x = save(counts((20, 900)), filters, chunks=(2, 500))
    with h5py.File("in.h5") as file:
        place = file["x"].id.get_chunk_info_by_coord((14, 500)).byte_offset
    overwrite("in.h5", place + offset, data)
    assert_fails_after("in.h5 unpack=gpu", x[:14], rf"chunk at \(14, 500\) .*{text}")


def test_damaged_lz4_ends_alike_either_way(backend):
    """Unchecked, nvCOMP takes some of these for whole, and writes past the end of others."""

    def outcome(unpack):
        try:
            return read(f"in.zarr unpack={unpack}").tobytes()
        except gstcudachunk.PipelineError as error:
            return str(error).split(": ", 1)[1]

    rng = np.random.default_rng(1)
    x = (rng.random((1, 8192)) < 0.1).astype("u1")
    zarr.create_array("in.zarr", data=x, zarr_format=2, compressors=numcodecs.LZ4())
    whole = Path("in.zarr/0.0").read_bytes()
    kinds = set()
    for _ in range(300 if backend == "cuda" else 40):
        Path("in.zarr/0.0").write_bytes(
            whole[: rng.choice([len(whole)] * 3 + [rng.integers(9, len(whole))])]
        )
        for _ in range(rng.choice([1, 1, 9])):
            flip(
                "in.zarr/0.0",
                rng.integers(4, min(os.path.getsize("in.zarr/0.0"), rng.choice([99, 9999]))),
            )
        expected = outcome("host")
        assert outcome("gpu") == expected
        kinds.add(type(expected))
    assert kinds == {bytes, str}


def test_the_checksum_of_zstd_is_verified():
    x = np.random.default_rng(1).integers(0, 256, (4, 5000), "u1")
    zarr.create_array(
        "in.zarr", data=x, chunks=(1, 5000), compressors=zarr.codecs.ZstdCodec(checksum=True)
    )
    flip("in.zarr/c/2/0", 2000)
    assert_fails_after("in.zarr unpack=gpu", x[:2], "match checksum")


def test_who_unpacks(backend):
    save(counts((40, 4000)), "bitshuffle", chunks=(1, 4000))
    assert memories_of("in.h5") == {"host"}
    assert memories_of("in.h5", "chunk-size=8000") == {"device" if backend == "cuda" else "host"}
    assert memories_of("in.h5 unpack=host", "chunk-size=8000") == {"host"}
    assert "needs cudaupload" in launch("cudachunkfilesrc location=in.h5 unpack=gpu ! fakesink")
    zarr.create_array(
        "in.zarr", data=counts((4, 4)), compressors=zarr.codecs.BloscCodec(cname="lz4")
    )
    assert "only chunks in LZ4, zstd or bitshuffle" in error_of("in.zarr unpack=gpu")


def test_without_nvcomp(backend, program, monkeypatch):
    save(counts((40, 4000)), "bitshuffle", chunks=(1, 4000))
    monkeypatch.setenv("GST_CUDACHUNK_NVCOMP", "/nowhere")
    output = program(
        "import gstcudachunk\n"
        "for unpack in 'auto', 'gpu':\n"
        "    line = f'cudachunkfilesrc location=in.h5 unpack={unpack} ! cudaupload chunk-size=99'\n"
        "    try: print(sum(tensor.shape[0] for tensor in gstcudachunk.pull(line)))\n"
        "    except gstcudachunk.PipelineError as error: print(error)\n"
    )
    auto, gpu = output.splitlines()[:2]
    assert auto == "40"
    assert "needs nvCOMP" in gpu if backend == "cuda" else gpu == "40"


def test_a_seek_gives_the_items_from_there():
    x = save(counts((30, 100)), "bitshuffle", chunks=(4, 100))
    line = "cudachunkfilesrc location=in.h5 unpack=gpu ! cudaupload rate=10 ! cudadownload"
    pipeline = Gst.parse_launch(f"{line} ! appsink name=sink sync=false")
    pipeline.set_state(Gst.State.PAUSED)
    pipeline.get_state(PATIENCE * Gst.SECOND)
    assert pipeline.seek_simple(Gst.Format.BYTES, Gst.SeekFlags.FLUSH, 13 * 200 + 7)
    pipeline.set_state(Gst.State.PLAYING)
    buffer = (
        pipeline.get_by_name("sink").emit("try-pull-sample", PATIENCE * Gst.SECOND).get_buffer()
    )
    pipeline.set_state(Gst.State.NULL)
    assert (buffer.pts, buffer.duration) == (1300 * Gst.MSECOND, 1700 * Gst.MSECOND)
    assert buffer.extract_dup(0, buffer.get_size()) == x[13:].tobytes()
