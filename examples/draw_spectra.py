"""Draws the averaged spectra in a .npy file as a picture: draw_spectra.py SPECTRA PICTURE."""

import sys

import numpy as np
from matplotlib.figure import Figure

decibels = 10 * np.log10(np.fft.fftshift(np.load(sys.argv[1]), axes=1))
# The peak of every eight bins, so that no narrow line falls between the pixels.
peaks = decibels.reshape(len(decibels), -1, 8).max(axis=2)

figure = Figure(figsize=(8, 3.6), layout="constrained")
axes = figure.subplots()
image = axes.imshow(
    peaks, extent=(-0.125, 0.125, len(peaks), 0), aspect="auto", interpolation="nearest"
)
axes.set(xlabel="frequency (cycles per captured sample)", ylabel="averaged spectrum")
figure.colorbar(image, label="power (dB)")
figure.savefig(sys.argv[2], dpi=100)
