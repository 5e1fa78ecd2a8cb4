"""The spectrum line as a chunked CuPy script.

    cupy_spectrum.py CAPTURE TAPS SPECTRA

Writes its taps and its spectra. Prints GB/s at its best chunk size.
"""

import sys
from typing import Any

import cupy as cp
import numpy as np
from cupy_reader import Reader
from cupyx.scipy.signal import upfirdn
from scipy.signal import firwin, get_window

TAPS, DECIMATE, SIZE, GROUP = 128, 4, 4096, 64


class Script:
    def __init__(self, path: str, taps: Any, chunk: int) -> None:
        self.reader = Reader(path, chunk)
        self.taps = cp.asarray(taps, cp.float32)
        self.window = cp.asarray(get_window("hann", SIZE), cp.float32)

    def run(self) -> Any:
        samples = cp.zeros(TAPS + self.reader.chunk // 4, cp.complex64)
        spectra = []
        for raw, consumed in self.reader.chunks():
            samples[:TAPS] = samples[-TAPS:]
            samples[TAPS:].view(cp.float32)[:] = raw.view(cp.int16)
            consumed.record()
            filtered = upfirdn(self.taps, samples, 1, DECIMATE)[
                TAPS // DECIMATE : len(samples) // DECIMATE
            ]
            bins = cp.fft.fft(filtered.reshape(-1, SIZE) * self.window)
            spectra.append((bins.real**2 + bins.imag**2).reshape(-1, GROUP, SIZE).mean(1))
        return cp.concatenate(spectra).get()


def main() -> None:
    capture, taps_file, spectra_file = sys.argv[1:]
    taps = firwin(TAPS, 1 / DECIMATE)
    np.save(taps_file, taps)
    best = 0.0
    for mebibytes in (4, 16, 64):
        script = Script(capture, taps, mebibytes << 20)
        script.run().tofile(spectra_file)
        best = max(best, script.reader.rate(script.run))
    print(best)


if __name__ == "__main__":
    main()
