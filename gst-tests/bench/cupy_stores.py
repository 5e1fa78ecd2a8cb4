"""Writes the stores of the benchmark, and times their own libraries on them.

usage: cupy_stores.py make|h5py|tensorstore|write FOLDER
"""

import json
import shutil
import statistics
import sys
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import cupy as cp
import cupyx
import h5py
import hdf5plugin
import numpy as np
import tensorstore as ts
import tifffile

IMAGE = (512, 1024)  # 1 MiB of uint16, and one chunk.
PLAIN = 1024  # Images.
PACKED = 4096
DISTINCT = 64
LIT = 0.17  # The share of pixels that have counted anything.
BYTES = {"name": "bytes", "configuration": {"endian": "little"}}
ZSTD = {"name": "zstd", "configuration": {"level": 3}}


def open_zarr(path: Path, **more: Any) -> Any:
    spec = {"driver": "zarr3", "kvstore": {"driver": "file", "path": str(path)}}
    return ts.open(spec | more, create="metadata" in more).result()


def create_zarr(path: Path, images: int, chunk: tuple[int, ...], codecs: list[Any]) -> Any:
    grid = {"name": "regular", "configuration": {"chunk_shape": chunk}}
    shape = (images, *IMAGE)
    return open_zarr(
        path, metadata={"shape": shape, "data_type": "uint16", "chunk_grid": grid, "codecs": codecs}
    )


def make(folder: Path) -> None:
    """Prints how many to 1 the two packed stores are."""
    rng, shape = np.random.default_rng(1), (DISTINCT, *IMAGE)
    some = ((rng.random(shape) < LIT) * rng.geometric(1 / 4, shape)).astype("u2")
    x = np.tile(some, (PLAIN // DISTINCT, 1, 1))
    sums = x.sum((1, 2), "i8")
    sums.tofile(folder / "sums")
    np.resize(sums, PACKED).tofile(folder / "packed-sums")
    x.tofile(folder / "plain.raw")
    tifffile.imwrite(folder / "plain.tif", x)
    for name, chunks in [("contiguous.h5", None), ("chunked.h5", (1, *IMAGE))]:
        with h5py.File(folder / name, "w") as file:
            file.create_dataset("data", data=x, chunks=chunks)
    create_zarr(folder / "plain.zarr", PLAIN, (1, *IMAGE), [BYTES]).write(x).result()
    create_zarr(folder / "tiles.zarr", PLAIN, (8, 256, 256), [BYTES]).write(x).result()

    with h5py.File(folder / "scan.h5", "w") as file:
        options = {"chunks": (1, *IMAGE), **hdf5plugin.Bitshuffle()}
        data = file.create_dataset("entry/data/data", (PACKED, *IMAGE), "u2", **options)
        data[:DISTINCT] = some
        file.flush()
        packed = [data.id.read_direct_chunk((n, 0, 0))[1] for n in range(DISTINCT)]
        for n in range(DISTINCT, PACKED):
            data.id.write_direct_chunk((n, 0, 0), packed[n % DISTINCT])
    array = create_zarr(folder / "scan.zarr", PACKED, (1, *IMAGE), [BYTES, ZSTD])
    for first in range(0, PACKED, PLAIN):
        array[first : first + PLAIN].write(x).result()
    chunk = folder / "scan.zarr/c/0/0/0"
    print(some.nbytes / sum(map(len, packed)), x[0].nbytes / chunk.stat().st_size)


def rate(run: Callable[[], object], images: int, before: Callable[[], object] = object) -> float:
    """GB/s, as a median of five. `before` is not timed."""
    rates = []
    for _ in range(5):
        before()
        start = time.perf_counter()
        run()
        rates.append(images * 2**20 / (time.perf_counter() - start) / 1e9)
    return statistics.median(rates)


def best_rate(folder: Path, batches: Callable[[int], Iterable[Any]]) -> float:
    """On the first 1 GiB, at the best of three sizes of batch."""
    expected = np.fromfile(folder / "sums", "i8")

    def run(size: int) -> None:
        sums = [cp.asarray(batch).sum((1, 2), cp.int64) for batch in batches(size)]
        np.testing.assert_array_equal(cp.concatenate(sums).get(), expected)

    run(DISTINCT)
    return max(rate(partial(run, size), PLAIN) for size in (4, 16, 64))


def from_h5py(folder: Path) -> float:
    data = h5py.File(folder / "scan.h5")["entry/data/data"]
    pinned = cupyx.empty_pinned((DISTINCT, *IMAGE), "u2")

    def batches(size: int) -> Iterator[Any]:
        for first in range(0, PLAIN, size):
            data.read_direct(pinned[:size], np.s_[first : first + size])
            yield cp.array(pinned[:size], blocking=True)

    return best_rate(folder, batches)


def from_tensorstore(folder: Path) -> float:
    """It reads four batches ahead, into pinned memory."""
    array = open_zarr(folder / "scan.zarr")
    ring = cupyx.empty_pinned((5, DISTINCT, *IMAGE), "u2")

    def batches(size: int) -> Iterator[Any]:
        reads: deque[tuple[Any, Any]] = deque()
        for n, first in enumerate(range(0, PLAIN, size)):
            to = ring[n % len(ring), :size]
            reads.append(
                (
                    to,
                    ts.array(to, copy=False, write=True).write(
                        array[first : first + size].translate_to[0]
                    ),
                )
            )
            while reads and (len(reads) == len(ring) or first + size == PLAIN):
                filled, read = reads.popleft()
                read.result()
                yield cp.array(filled, blocking=True)

    return best_rate(folder, batches)


def to_tensorstore(folder: Path) -> float:
    x = np.fromfile(folder / "plain.raw", "u2").reshape(-1, *IMAGE)
    if not np.array_equal(open_zarr(folder / "ours.zarr").read().result(), x):
        sys.exit("TensorStore reads other values from what we wrote")
    metadata = json.loads((folder / "ours.zarr/zarr.json").read_text())
    path = folder / "theirs.zarr"
    return rate(
        lambda: open_zarr(path, metadata=metadata)
        .write(x, can_reference_source_data_indefinitely=True)
        .result(),
        PLAIN,
        lambda: shutil.rmtree(path, ignore_errors=True),
    )


if sys.argv[1] == "make":
    make(Path(sys.argv[2]))
else:
    jobs = {"h5py": from_h5py, "tensorstore": from_tensorstore, "write": to_tensorstore}
    print(jobs[sys.argv[1]](Path(sys.argv[2])))
