"""Overlap-save in CuPy, on the complex64 of FOLDER/in with FOLDER/taps.npy.

    cupy_filters.py FOLDER

Writes the RMS of each 2^20 outputs to FOLDER/baseline. Prints GB/s from the file into that
reduction, and then GB/s of the filter alone on chunks of 64 MiB on the device. Each is the best
over sizes of the transform, and the first over sizes of a chunk.
"""

import os
import statistics
import sys
import time
from typing import Any

import cupy as cp
import numpy as np
from cupy.lib.stride_tricks import as_strided
from cupy_reader import Reader

GROUP = 1 << 20
RESIDENT = 64 << 20


class OverlapSave:
    def __init__(self, taps: Any, size: int, chunk: int) -> None:
        self.overlap = len(taps) - 1
        self.count = chunk // 8
        step = size - self.overlap
        blocks = -(-self.count // step)
        self.samples = cp.zeros(blocks * step + self.overlap, cp.complex64)
        self.frames = as_strided(self.samples, (blocks, size), (8 * step, 8))
        self.response = cp.asarray(np.fft.fft(taps, size) / size, cp.complex64)

    def __call__(self, x: Any) -> Any:
        self.samples[: self.overlap] = self.samples[self.count : self.count + self.overlap]
        self.samples[self.overlap : self.overlap + self.count] = x
        bins = cp.fft.fft(self.frames)
        bins *= self.response
        return cp.fft.ifft(bins, norm="forward")[:, self.overlap :].ravel()[: self.count]


def on_device(taps: Any, size: int) -> float:
    convolve = OverlapSave(taps, size, RESIDENT)
    x = cp.random.random(RESIDENT // 4, cp.float32).view(cp.complex64)
    rates = []
    for _ in range(6):
        start = time.perf_counter()
        for _ in range(32):
            convolve(x)
        cp.cuda.get_current_stream().synchronize()
        rates.append(32 * RESIDENT / (time.perf_counter() - start) / 1e9)
    return statistics.median(rates[1:])


def from_file(taps: Any, size: int, chunk: int) -> float:
    reader = Reader("in", chunk)
    convolve = OverlapSave(taps, size, chunk)

    def run() -> Any:
        convolve.samples[:] = 0
        powers = []
        for raw, consumed in reader.chunks():
            y = convolve(raw.view(cp.complex64))
            consumed.record()
            powers.append(cp.square(y.view(cp.float32)).reshape(-1, 2 * GROUP).sum(1))
        return cp.sqrt(cp.concatenate(powers) / GROUP).get()

    run().tofile("baseline")
    return reader.rate(run)


def main() -> None:
    os.chdir(sys.argv[1])
    taps = np.load("taps.npy")
    sizes = [len(taps) * factor for factor in (4, 8, 16, 32)]
    resident, size = max((on_device(taps, size), size) for size in sizes)
    print(max(from_file(taps, size, mebibytes << 20) for mebibytes in (8, 16, 64)), resident)


if __name__ == "__main__":
    main()
