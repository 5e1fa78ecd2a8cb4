"""What the tests of HDF5, Zarr and TIFF share."""

import ctypes
import os
from pathlib import Path

import gstcudachunk
import numpy as np
import pytest
from pipelines import launch, read

TYPES = ["u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8", "f2", "f4", "f8", "c8", "c16", "?"]


def counts(shape, kind="u2", seed=1):
    """They compress well, but every bit of a sample is used somewhere."""
    rng = np.random.default_rng(seed)
    x = np.asarray(rng.poisson(0.7, shape)).astype(kind)
    if x.dtype.kind != "b":
        raw = x.reshape(-1).view("u1")
        raw[rng.integers(0, max(raw.size, 1), raw.size // 50)] = rng.integers(
            0, 256, raw.size // 50
        )
    return x


def random_grid(rng):
    """A shape, and chunks that may stick out, or be whole along any axis."""
    shape = (int(rng.integers(1, 30)), *map(int, rng.choice([1, 3, 16, 37], rng.integers(0, 4))))
    choices = [[n, n, n + 2, rng.integers(1 + n // 8, n + 1), 1 + n // 8] for n in shape]
    return shape, tuple(int(rng.choice(lengths)) for lengths in choices)


def assert_same(result, expected):
    expected = np.atleast_1d(expected)
    kind = np.dtype("u1") if expected.dtype.kind == "b" else expected.dtype.newbyteorder("=")
    assert (result.dtype, result.shape) == (kind, expected.shape)
    assert result.tobytes() == expected.astype(kind).tobytes()


def assert_reads(source, expected):
    """Whole, in small chunks, and in shards."""
    assert_same(read(source), expected)
    assert_same(read(f"{source} threads=1", "chunk-size=100"), expected)
    assert_same(np.concatenate([saved(f"{source} shard={k}/3") for k in range(3)]), expected)


def saved(source):
    line = f"cudachunkfilesrc location={source} ! cudaupload ! cudadownload"
    assert launch(f"{line} ! cudachunkfilesink location=saved-%d.npy") is None
    (name,) = Path().glob("saved-*.npy")
    result = np.load(name)
    name.unlink()
    return result


def assert_fails_after(source, good, text):
    """The good items come, and then an error that matches the text."""
    parts = []
    with pytest.raises(gstcudachunk.PipelineError, match=text):
        for tensor in gstcudachunk.pull(
            f"cudachunkfilesrc location={source} ! cudaupload ! cudadownload"
        ):
            parts.append(np.from_dlpack(tensor))
    assert sum(map(len, parts)) == len(good)
    if parts:
        assert_same(np.concatenate(parts), good)


def error_of(source):
    return (
        launch(f"cudachunkfilesrc location={source} ! cudaupload ! cudadownload ! fakesink") or ""
    )


def overwrite(path, offset, data):
    with open(path, "r+b") as file:
        file.seek(offset)
        file.write(data)


def flip(path, offset):
    overwrite(path, offset, bytes([Path(path).read_bytes()[offset] ^ 0x10]))


def needs_nvcomp(backend):
    try:
        if backend == "cuda":
            ctypes.CDLL(os.environ.get("GST_CUDACHUNK_NVCOMP", "libnvcomp.so.6"))
    except OSError:
        pytest.skip("No nvCOMP")
