"""Zarr arrays against zarr-python."""

import json
import os
from pathlib import Path

import numpy as np
import pytest
from pipelines import NO_WARNINGS, read, warns
from stores import (
    TYPES,
    assert_fails_after,
    assert_reads,
    assert_same,
    counts,
    error_of,
    flip,
    random_grid,
)

zarr = pytest.importorskip("zarr")
numcodecs = pytest.importorskip("numcodecs")
codecs = zarr.codecs
pytestmark = [
    pytest.mark.usefixtures("host", "in_folder"),
    pytest.mark.filterwarnings("ignore:Numcodecs codecs", "ignore:Combining a"),
    NO_WARNINGS,
]

VERSION_2 = {
    "none": {"compressors": None},
    "gzip": {"compressors": numcodecs.GZip()},
    "zlib": {"compressors": numcodecs.Zlib(), "filters": [numcodecs.Shuffle(1)]},
    "zstd": {"compressors": numcodecs.Zstd(checksum=True)},
    "lz4": {"compressors": numcodecs.LZ4(), "filters": [numcodecs.Fletcher32()]},
    "blosc": {"compressors": numcodecs.Blosc()},
}

VERSION_3 = {
    "none": None,
    "gzip": [codecs.GzipCodec()],
    "zstd": [codecs.ZstdCodec(), codecs.Crc32cCodec()],
    "twice": [codecs.Crc32cCodec(), codecs.ZstdCodec(), codecs.GzipCodec()],
    "lz4": [codecs.LZ4()],
    "blosc": [codecs.BloscCodec(cname="lz4", shuffle="bitshuffle")],
}


def save(x, name="in.zarr", **options):
    zarr.create_array(name, shape=x.shape, dtype=x.dtype, overwrite=True, **options)[...] = x
    return x


def edit(**fields):
    path = Path("in.zarr/zarr.json")
    path.write_text(json.dumps(json.loads(path.read_text()) | fields))


@pytest.mark.parametrize("name", VERSION_2)
@pytest.mark.parametrize("seed", range(3))
def test_version_2(name, seed):
    rng = np.random.default_rng([seed, *name.encode()])
    shape, chunks = random_grid(rng)
    x = counts(shape, rng.choice(["<", ">"]) + rng.choice(TYPES), seed)
    keys = {"name": "v2", "separator": rng.choice([".", "/"])}
    save(
        x,
        zarr_format=2,
        chunks=chunks,
        order="CF"[seed % 2],
        chunk_key_encoding=keys,
        **VERSION_2[name],
    )
    assert_reads("in.zarr/", zarr.open_array("in.zarr")[...])


@pytest.mark.parametrize("name", VERSION_3)
@pytest.mark.parametrize("seed", range(6))
def test_version_3(name, seed):
    rng = np.random.default_rng([seed, *name.encode()])
    shape, chunks = random_grid(rng)
    order = codecs.TransposeCodec(order=rng.permutation(len(shape)).tolist())
    shards = {
        "shape": tuple(int(n * rng.integers(1, 4)) for n in chunks),
        "index_location": rng.choice(["start", "end"]),
    }
    save(
        counts(shape, rng.choice(TYPES), seed),
        chunks=chunks,
        shards=shards if seed % 2 else None,
        filters=[order] if seed % 3 == 0 else None,
        serializer=codecs.BytesCodec(endian=rng.choice(["little", "big"])),
        compressors=VERSION_3[name],
        chunk_key_encoding={
            "name": rng.choice(["default", "v2"]),
            "separator": rng.choice([".", "/"]),
        },
    )
    assert_reads("in.zarr", zarr.open_array("in.zarr")[...])


def test_a_transpose_around_shards():
    inner = codecs.ShardingCodec(
        chunk_shape=(2, 3, 6), codecs=[codecs.TransposeCodec(order=(1, 0, 2)), codecs.BytesCodec()]
    )
    outer = codecs.TransposeCodec(order=(2, 0, 1))
    x = save(
        counts((9, 14, 7)), chunks=(6, 12, 6), filters=[outer], serializer=inner, compressors=None
    )
    assert_reads("in.zarr", x)


@pytest.mark.parametrize(
    ("kind", "fill"),
    [
        ("u8", 2**64 - 2),
        (">i2", -5),
        ("f2", 0.1),
        ("f4", np.nan),
        ("f8", -np.inf),
        ("c8", 1 - 2j),
        ("?", True),
    ],
)
@pytest.mark.parametrize("options", [{"zarr_format": 2}, {"compressors": None}, {"shards": (4, 6)}])
def test_missing_chunks_and_shards_are_the_fill_value(kind, fill, options):
    array = zarr.create_array(
        "in.zarr", shape=(9, 3), chunks=(2, 3), dtype=kind, fill_value=fill, **options
    )
    array[4, 1] = 0
    assert_reads("in.zarr", array[...])


def test_a_fill_value_in_bits_and_a_scalar():
    zarr.create_array("in.zarr", shape=(2,), dtype="f4")
    edit(fill_value="0x7fc00001")
    assert read("in.zarr").view("u4").tolist() == [0x7FC00001] * 2
    for version in (2, 3):
        x = save(np.array(3.5), zarr_format=version)
        assert_same(read("in.zarr"), x)


@pytest.mark.parametrize("version", [2, 3])
def test_groups(version):
    group = zarr.open_group("in.zarr", zarr_format=version)
    group.create_array("a/b", data=(x := counts((5, 3))))
    assert_reads("in.zarr", x)
    group.create_array("c", data=x[0], attributes={"scale_factor": 0.5, "missing": float("nan")})
    assert error_of("in.zarr").endswith(
        "holds 2 arrays. Set dataset to one of: /a/b (5, 3), /c (3,)."
    )
    assert 'no array "a"' in error_of("in.zarr dataset=a")
    assert_reads("in.zarr dataset=/a/b", x)
    with warns(r'expr="x \* 0.5 \+ 0"'):
        assert_same(read("in.zarr/c"), x[0])


def test_damage_follows_the_good_items():
    x = save(counts((12, 80)), chunks=(2, 40), compressors=VERSION_3["zstd"])
    flip("in.zarr/c/5/0", 9)
    assert_fails_after(
        "in.zarr", x[:10], r'chunk at \(10, 0\) of the Zarr array "in.zarr" fails its CRC'
    )
    os.truncate("in.zarr/c/4/1", 0)
    assert_fails_after("in.zarr", x[:8], r"chunk at \(8, 40\) .* ends too early")
    os.remove("in.zarr/c/3/1")
    os.symlink("nowhere", "in.zarr/c/3/1")
    assert_fails_after("in.zarr", x[:6], "in.zarr/c/3/1.* cannot be opened")
    save(x, chunks=(2, 80), compressors=None)
    os.truncate("in.zarr/c/2/0", 100)
    assert_fails_after("in.zarr", x[:4], "holds 100 bytes instead of 320")
    save(x, chunks=(2, 40), shards=(4, 80))
    os.truncate("in.zarr/c/1/0", os.path.getsize("in.zarr/c/1/0") - 1)
    assert_fails_after("in.zarr", x[:4], "shard c/1/0, whose index fails its CRC-32C")


@pytest.mark.parametrize(
    ("fields", "text"),
    [
        ({"data_type": "string"}, 'data_type="string"'),
        ({"shape": [4, -1]}, "has shape=..."),
        ({"shape": [2**40, 2**40]}, "limit of 2^60 bytes"),
        ({"shape": [4, 0]}, "items are empty"),
        ({"shape": [4]}, "has chunks of (4, 4) for the shape (4,)"),
        (
            {"chunk_grid": {"name": "regular", "configuration": {"chunk_shape": [2**20, 2**20]}}},
            "limit of 2 GiB",
        ),
        ({"chunk_grid": {"name": "rectilinear"}}, 'chunk_grid="rectilinear"'),
        ({"codecs": ["bytes", "numcodecs.bz2"]}, 'the codec "numcodecs.bz2"'),
        ({"storage_transformers": [{"name": "a"}]}, 'the field "storage_transformers"'),
        ({"fill_value": "much"}, 'fill_value="much"'),
    ],
)
def test_metadata_that_cannot_be_served_is_named(fields, text):
    save(counts((4, 4)))
    edit(**fields)
    assert text in error_of("in.zarr")


def test_any_other_folder_is_refused():
    os.mkdir("frames")
    assert '"frames" is a folder, but no Zarr array' in error_of("frames")
