"""The lines of examples/signals, against the same jobs in SciPy."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from pipelines import assert_within, needs, saved
from scipy import signal
from scipy.io import wavfile
from test_spectra import bank, mel_bank, stft

pytestmark = pytest.mark.usefixtures("backend", "in_folder")


def test_the_example_lines_give_what_scipy_does(monkeypatch):
    needs("flacenc", "flacdec", "pngenc", "pngdec")
    monkeypatch.setenv("CUDACHUNK_PYTHON", sys.executable)
    subprocess.run(["signals", "."], check=True, timeout=120, stdin=subprocess.DEVNULL)

    x = signal.resample_poly((np.fromfile("station.cu8", "u1") - 127.5).view("c16"), 1, 10)
    x = np.angle(x * np.pad(x, (1, 0))[:-1].conj()) / np.pi
    rate, station = wavfile.read("station.wav")
    assert rate == 48000
    assert_within(
        station, signal.resample_poly(signal.lfilter([0.054], [1, -0.946], x), 1, 5), 1e-6
    )

    band = np.fromfile("band.sigmf-data", "c8")
    channels = np.load("channels.npy")
    assert channels.shape == (1009, 16)
    prototype = np.load("prototype.npy")
    expected = np.fft.fftshift(bank(band[: 8192 + 9 * 512], prototype, 1024, 512), -1)
    assert_within(channels[:10], expected[:, 500:516], 1e-6)
    assert np.abs(channels[:, 7] - 1).max() < 0.03

    talk = signal.resample_poly(wavfile.read("talk.wav")[1] / 32768, 160, 441)
    power = np.abs(stft(talk, 400, 160, "hann")) ** 2 @ mel_bank(16000, 400).T
    assert_within(10.0 ** np.load("mel.npy"), np.maximum(power, 1e-10), 1e-5 * power.max())

    places, peaks = np.load("detections.npy").T
    assert list(places - 4095) == [10_000, 77_777, 150_000]
    assert np.abs(peaks - 1).max() < 0.1

    assert [path.name for path in Path().glob("waterfall*")] == ["waterfall-0.png"]
    (picture,) = saved("filesrc location=waterfall-0.png ! pngdec ! cudaupload")
    spectra = np.fft.fftshift(
        np.fft.fft(band.reshape(-1, 1024) * signal.get_window("hann", 1024)), -1
    )
    assert np.abs(picture - np.clip(80 * np.log10(np.abs(spectra)), 0, 255)).max() < 0.51
