"""The binning line and the Gaussian as chunked CuPy scripts.

    cupy_images.py binning|gaussian FOLDER

Writes its result to FOLDER/cupy, without a header. Prints GB/s at its best chunk size.
"""

import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import cupy as cp
import numpy as np
from cupy_reader import Reader
from cupyx.scipy import ndimage

REACH = 8  # Of a Gaussian with sigma 2.


def reader_of(name: str, mebibytes: int) -> Reader:
    return Reader(name, mebibytes << 20, np.load(name, mmap_mode="r").offset)


class Binning:
    def __init__(self, mebibytes: int) -> None:
        self.reader = reader_of("scan.npy", mebibytes)
        self.dark, self.gain = cp.load("dark.npy"), cp.load("gain.npy")
        self.cross = ndimage.generate_binary_structure(2, 1)[None]

    def results(self) -> Iterator[Any]:
        for raw, consumed in self.reader.chunks():
            x = (raw.view(cp.uint16).reshape(-1, 2048, 2048) - self.dark) * self.gain
            consumed.record()
            x = ndimage.median_filter(x, footprint=self.cross, mode="nearest")
            x = x[:, ::2] + x[:, 1::2]
            yield x[..., ::2] + x[..., 1::2]

    def run(self) -> None:
        self.reader.save(self.results(), "cupy")


class Gaussian:
    """Each chunk is filtered behind the last planes of the one before."""

    def __init__(self, mebibytes: int) -> None:
        self.reader = reader_of("volume.npy", mebibytes)

    def run(self) -> None:
        peak = cp.full((1024, 1024), -cp.inf, cp.float32)
        held = cp.empty((0, 1024, 1024), cp.float32)
        count = self.reader.size // self.reader.chunk
        for index, (raw, consumed) in enumerate(self.reader.chunks()):
            x = cp.concatenate([held, raw.view(cp.float32).reshape(-1, 1024, 1024)])
            consumed.record()
            held = x[-2 * REACH :]
            done = slice(REACH if index else 0, None if index + 1 == count else -REACH)
            cp.maximum(peak, ndimage.gaussian_filter(x, 2)[done].max(0), out=peak)
        peak.get().tofile("cupy")


def main() -> None:
    job, folder = sys.argv[1:]
    os.chdir(folder)
    best = 0.0
    for mebibytes in (8, 32, 128) if job == "binning" else (64, 256):
        script = Binning(mebibytes) if job == "binning" else Gaussian(mebibytes)
        script.run()
        best = max(best, script.reader.rate(script.run, Path("cupy").unlink))
    print(best)


if __name__ == "__main__":
    main()
