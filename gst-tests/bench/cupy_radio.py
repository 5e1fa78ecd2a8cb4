"""The receiver and the channeliser as chunked CuPy scripts, on FOLDER/in.

    cupy_radio.py receiver|channeliser FOLDER

Writes its result to FOLDER/baseline, without a header. Prints GB/s at its best chunk size, and then
the same without saving.
"""

import os
import sys
from collections.abc import Iterator
from functools import partial
from typing import Any

import cupy as cp
import numpy as np
from cupy.lib.stride_tricks import as_strided
from cupy_reader import Reader
from cupyx.scipy import signal
from scipy.signal import firwin

SIZE, HOP = 1024, 512


class Decimator:
    """resample_poly across chunks: the upfirdn that it calls, with a filter designed once."""

    def __init__(self, down: int, kind: Any) -> None:
        self.down = down
        self.taps = cp.asarray(firwin(20 * down + 1, 1 / down, window=("kaiser", 5)), cp.float32)
        self.held = cp.zeros(10 * down, kind)

    def __call__(self, x: Any, last: bool) -> Any:
        x = cp.concatenate([self.held, x, cp.zeros(10 * self.down * last, x.dtype)])
        count = -(-len(x) // self.down) - 20
        self.held = x[count * self.down :]
        return signal.upfirdn(self.taps, x, 1, self.down)[20 : 20 + count]


def receiver(reader: Reader) -> Iterator[Any]:
    tuner, audio = Decimator(10, cp.complex64), Decimator(5, cp.float32)
    b, a = cp.array([0.054], cp.float32), cp.array([1, -0.946], cp.float32)
    before, state = cp.zeros(1, cp.complex64), cp.zeros(1, cp.float32)
    for index, (raw, consumed) in enumerate(reader.chunks(), 1):
        last = index * reader.chunk == reader.size
        x = (raw - cp.float32(127.5)).view(cp.complex64)
        consumed.record()
        x = cp.concatenate([before, tuner(x, last)])
        before = x[-1:]
        y, state = signal.lfilter(b, a, cp.angle(x[1:] * x[:-1].conj()) / np.pi, zi=state)
        yield audio(y.astype(cp.float32, copy=False), last)


def channeliser(reader: Reader) -> Iterator[Any]:
    """cupyx.scipy.signal has no filter bank with a hop below its size, so this folds by itself."""
    taps = cp.load("taps.npy").reshape(-1, SIZE)
    rows = len(taps)
    terms = " + ".join(f"x{k} * t{k}" for k in range(rows))
    names = ", ".join([f"T x{k}" for k in range(rows)] + [f"float32 t{k}" for k in range(rows)])
    fold = cp.ElementwiseKernel(names, "T y", f"y = {terms}")
    bins = cp.arange(500, 516) - SIZE // 2
    # At half the size, odd bins change their sign from each transform to the next.
    signs = (1 - 2 * (cp.arange(reader.chunk // 8 // HOP + 1)[:, None] * bins % 2)).astype("f4")
    held, done = cp.empty(0, cp.complex64), 0
    for raw, consumed in reader.chunks():
        x = cp.concatenate([held, raw.view(cp.complex64)])
        consumed.record()
        count = (len(x) - taps.size) // HOP + 1
        frames = as_strided(x, (rows, count, SIZE), (8 * SIZE, 8 * HOP, 8))
        channels = cp.fft.fft(fold(*frames, *taps))[:, bins] * signs[done % 2 :][:count]
        held, done = x[count * HOP :], done + count
        yield channels.view(cp.float32)


def main() -> None:
    job, folder = sys.argv[1:]
    os.chdir(folder)
    results = receiver if job == "receiver" else channeliser
    readers = (Reader("in", mebibytes << 20) for mebibytes in (8, 32, 128))
    print(*np.max([reader.rates(partial(results, reader), "baseline") for reader in readers], 0))


if __name__ == "__main__":
    main()
