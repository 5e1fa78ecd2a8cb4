"""The spectrum line as a chunked CuPy script, whose 16 threads read ahead into pinned memory.

    cupy_spectrum.py CAPTURE TAPS SPECTRA

Writes its taps and its spectra. Prints GB/s at its best chunk size, as a median of five.
"""

import os
import statistics
import sys
import time
from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

import cupy as cp
import cupyx
import numpy as np
from cupyx.scipy.signal import upfirdn
from scipy.signal import firwin, get_window

TAPS, DECIMATE, SIZE, GROUP = 128, 4, 4096, 64
SLICE = 2 << 20
AHEAD = 4


class Script:
    def __init__(self, path: str, taps: Any, chunk: int) -> None:
        self.file = os.open(path, os.O_RDONLY)
        self.size = os.path.getsize(path)
        self.chunk = chunk
        self.taps = cp.asarray(taps, cp.float32)
        self.window = cp.asarray(get_window("hann", SIZE), cp.float32)
        self.ring = [cupyx.empty_pinned(chunk, np.uint8) for _ in range(AHEAD)]
        self.readers = ThreadPoolExecutor(16)
        self.upload = cp.cuda.Stream(non_blocking=True)
        self.raw = [cp.empty(chunk, cp.uint8) for _ in range(2)]

    def read(self, index: int) -> list[Future[int]]:
        to = self.ring[index % AHEAD]
        return [
            self.readers.submit(
                os.preadv, self.file, [to[at : at + SLICE]], index * self.chunk + at
            )
            for at in range(0, self.chunk, SLICE)
        ]

    def run(self) -> Any:
        count = self.size // self.chunk
        reads = deque(self.read(index) for index in range(AHEAD))
        samples = cp.zeros(TAPS + self.chunk // 4, cp.complex64)
        converted = [cp.cuda.Event() for _ in self.raw]
        spectra = []
        for index in range(count):
            for read in reads.popleft():
                read.result()
            # The copy overlaps the kernels of the chunk before.
            raw = self.raw[index % 2]
            self.upload.wait_event(converted[index % 2])
            raw.set(self.ring[index % AHEAD], self.upload)
            self.upload.synchronize()
            if index + AHEAD < count:
                reads.append(self.read(index + AHEAD))
            samples[:TAPS] = samples[-TAPS:]
            samples[TAPS:].view(cp.float32)[:] = raw.view(cp.int16)
            converted[index % 2].record()
            filtered = upfirdn(self.taps, samples, 1, DECIMATE)[
                TAPS // DECIMATE : len(samples) // DECIMATE
            ]
            bins = cp.fft.fft(filtered.reshape(-1, SIZE) * self.window)
            spectra.append((bins.real**2 + bins.imag**2).reshape(-1, GROUP, SIZE).mean(1))
        return cp.concatenate(spectra).get()

    def rate(self) -> float:
        start = time.perf_counter()
        self.run()
        return self.size / (time.perf_counter() - start) / 1e9


def main() -> None:
    capture, taps_file, spectra_file = sys.argv[1:]
    taps = firwin(TAPS, 1 / DECIMATE)
    np.save(taps_file, taps)
    best = 0.0
    for mebibytes in (4, 16, 64):
        script = Script(capture, taps, mebibytes << 20)
        script.run().tofile(spectra_file)
        best = max(best, statistics.median(script.rate() for _ in range(5)))
    print(best)


if __name__ == "__main__":
    main()
