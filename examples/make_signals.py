"""Writes the inputs of the script `signals`."""

import json
from pathlib import Path

import numpy as np
import numpy.typing as npt
from scipy.io import wavfile
from scipy.signal import chirp, firwin

random = np.random.default_rng(0)


def noise(count: int, level: float) -> npt.NDArray[np.complex128]:
    return random.normal(0, level, 2 * count).view(np.complex128)


# Half a second of an FM station that plays 1 kHz, at a deviation of 75 kHz.
seconds = np.arange(1_200_000) / 2.4e6
station = 100 * np.exp(75j * np.sin(2 * np.pi * 1000 * seconds)) + noise(len(seconds), 3)
(station.view(np.float64) + 127.5).round().astype(np.uint8).tofile("station.cu8")

# A tone in the fifth channel below the middle, and a sweep, in a band of 1024 channels.
n = np.arange(512 * 1024)
band = np.exp(-2j * np.pi * 5 / 1024 * n) + np.exp(2j * np.pi * (0.1 * n + 0.15 * n**2 / len(n)))
(band + noise(len(n), 0.1)).astype(np.complex64).tofile("band.sigmf-data")
fields = {"core:datatype": "cf32_le", "core:sample_rate": 10.24e6, "core:version": "1.2.0"}
Path("band.sigmf-meta").write_text(
    json.dumps({"global": fields, "captures": [], "annotations": []})
)
np.save("prototype.npy", firwin(8 * 1024, 1 / 1024))

# Two seconds of a rising tone stand in for speech.
talk = chirp(np.arange(2 * 44100) / 44100, 100, 2, 7000)
wavfile.write("talk.wav", 44100, (9000 * talk).astype(np.int16))

# Three echoes of a pulse, each weaker than the noise. The filter gives each a peak of 1.
pulse = np.exp(1j * np.pi * np.arange(4096) ** 2 / 4096)
echoes = noise(200_000, 1)
for start in (10_000, 77_777, 150_000):
    echoes[start : start + len(pulse)] += pulse
np.save("echoes.npy", echoes.astype(np.complex64))
np.save("matched.npy", pulse[::-1].conj() / len(pulse))
