"""Writes the inputs of the script `jobs`. The argument is the length of the capture, in spectra."""

import sys

import numpy as np
from scipy.signal import firwin

ROW = 4 * 4096 * 64  # The samples behind one averaged spectrum.

rows = int(sys.argv[1])
random = np.random.default_rng(0)
with open("capture.cs16", "wb") as capture:
    for row in range(rows):
        # Frequencies are in cycles per sample. The filter passes those within 0.125 of zero.
        n = np.arange(row * ROW, (row + 1) * ROW, dtype=np.float64)
        sweep = -0.11 * n + 0.11 * n**2 / (rows * ROW)
        wobble = 0.06 * n + 0.012 * 5 * ROW * np.sin(n / (5 * ROW))
        hopper = random.uniform(-0.1, -0.02) * n
        outside = 0.3 * n
        samples = np.exp(2j * np.pi * np.array([sweep, wobble, hopper, outside])).T @ [
            900,
            600,
            60,
            9000,
        ]
        noisy = samples.view(np.float64) + random.normal(0, 300, 2 * ROW)
        noisy.round().astype("<i2").tofile(capture)

np.save("lowpass.npy", firwin(128, 0.25))
np.save("scan.npy", random.random((40, 256, 256), np.float32))
