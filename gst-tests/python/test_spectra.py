"""Filter banks, centred and overlapped transforms, and mel bands, against their definitions."""

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from pipelines import (
    EPSILON,
    NO_WARNINGS,
    assert_within,
    audio,
    launch,
    noise,
    read,
    refusal,
    warns,
    wide,
)
from scipy import signal
from shards import in_shards

pytestmark = [
    pytest.mark.usefixtures("backend", "in_folder"),
    pytest.mark.filterwarnings("ignore:.*Dropped the last"),
]


def assert_close(result, expected):
    assert_within(result, expected, 32 * EPSILON * np.abs(expected).max())


def window_of(name, size):
    return signal.get_window("boxcar" if name == "none" else name, size)


def padded(x, each):
    mode = "reflect" if len(x) > each else "constant"
    return np.pad(x, [(each, each)] + [(0, 0)] * (x.ndim - 1), mode)


def bank(x, taps, size, hop, start=0):
    frames = sliding_window_view(wide(x), len(taps), axis=0)[::hop] * taps
    bins = np.arange(size if np.iscomplexobj(frames) else size // 2 + 1)
    turns = np.outer(np.arange(len(taps)), bins) % size / size
    offsets = np.outer(start + hop * np.arange(len(frames)), bins) % size / size
    offsets = offsets.reshape(len(frames), *[1] * (x.ndim - 1), -1)
    return frames @ np.exp(-2j * np.pi * turns) * np.exp(-2j * np.pi * offsets)


@pytest.mark.parametrize("seed", range(10))
def test_taps_make_a_filter_bank(through, seed):
    rng = np.random.default_rng(seed)
    size = rng.choice([2, 8, 15, 64])
    hop = rng.choice([1, 5, size // 2, size, 3 * size + 1])
    taps = noise(
        rng.choice([3, size, 4 * size, 5 * size + 3]), rng.choice(["f4", "f4", "c8"]), seed
    )
    x = noise((900, *[(), (2,), (size,)][seed % 3]), rng.choice(["f4", "c8", "i2"]))
    np.save("taps", taps)
    chain = f"cudachunkfft size={size} hop={hop} taps=taps.npy center={seed > 7}"
    result = through(chain, x)
    each = len(taps) // 2 if seed > 7 else 0
    assert_close(result, bank(padded(x, each), taps, size, hop, -each))
    assert in_shards(chain, x, [rng.integers(2, 7)]).tobytes() == result.tobytes()


def test_a_tone_in_the_middle_of_a_channel_stands_still(through):
    np.save("taps", signal.firwin(256, 1 / 32))
    tone = np.exp(2j * np.pi * 5 / 32 * np.arange(2000)).astype("c8")
    result = through("cudachunkfft size=32 hop=13 taps=taps.npy shift=true", tone)
    assert np.abs(result[:, 16 + 5] - 1).max() < 1e-5


def stft(x, size, hop, window):
    frames = sliding_window_view(padded(wide(x), size // 2), size, axis=0)[::hop]
    return (np.fft.fft if np.iscomplexobj(x) else np.fft.rfft)(frames * window_of(window, size))


@NO_WARNINGS
@pytest.mark.parametrize(("size", "hop"), [(400, 160), (16, 16), (15, 4), (8, 1), (8, 21)])
@pytest.mark.parametrize("length", [1, 4, 5, 8, 9, 200, 201, 1680, 1759, 1760])
def test_center_pads_as_stft(through, size, hop, length):
    x = noise((length, 2) if length % 2 else length, "c8" if size == 15 else "f4")
    chain = f"cudachunkfft size={size} hop={hop} window=hann center=true"
    result = through(chain, x)
    assert_close(result, stft(x, size, hop, "hann"))
    assert in_shards(chain, x, [5]).tobytes() == result.tobytes()


def istft(spectra, size, hop, window, center):
    frames = np.fft.ifft(spectra) if spectra.shape[-1] == size else np.fft.irfft(spectra, size)
    weights = window_of(window, size)
    sums = np.zeros((*frames.shape[1:-1], size + hop * (len(frames) - 1)), frames.dtype)
    envelope = np.zeros(sums.shape[-1])
    for n, frame in enumerate(frames):
        sums[..., n * hop : n * hop + size] += frame * weights
        envelope[n * hop : n * hop + size] += weights**2
    x = np.moveaxis(np.where(envelope < 1e-11, 0, sums / np.maximum(envelope, 1e-11)), -1, 0)
    return x[size // 2 : -(size // 2)] if center else x


@NO_WARNINGS
@pytest.mark.parametrize("center", [False, True])
@pytest.mark.parametrize(
    ("size", "hop", "window", "shape"),
    [
        (16, 4, "hann", (50, 9)),
        (16, 16, "none", (9, 2, 9)),
        (15, 4, "hamming", (41, 3, 15)),
        (15, 14, "none", (2, 8)),
        (6, 1, "hamming", (30, 4)),
    ],
)
def test_overlap_is_istft(through, size, hop, window, shape, center):
    spectra = noise(shape, "c8")
    chain = f"cudachunkfft size={size} hop={hop} window={window} center={center}"
    chain += " inverse=true overlap=true"
    result = through(chain, spectra, items=[1])
    assert_close(result, istft(wide(spectra), size, hop, window, center))
    assert in_shards(chain, spectra, [2, 7]).tobytes() == result.tobytes()


@pytest.mark.parametrize(("kind", "shift"), [("f4", False), ("c8", True)])
def test_overlap_undoes_the_forward_transform(through, kind, shift):
    x = noise((1600, 2), kind)
    forward = f"cudachunkfft size=400 hop=160 window=hann center=true shift={shift}"
    assert_close(through(f"{forward} ! {forward} inverse=true overlap=true", x), x)


def mel_bank(rate, size, bands=80, fmin=0, fmax=0, scale="slaney", normalize=True):
    """Finds the peaks by interpolation in a table of the scale, and so needs no inverse."""
    hertz = np.linspace(fmin, fmax or rate / 2, 400001)
    slaney = np.minimum(hertz, 1000) * 3 / 200 + np.log(np.maximum(hertz / 1000, 1)) * 27 / np.log(
        6.4
    )
    mels = np.log(700 + hertz) if scale == "htk" else slaney
    peaks = np.interp(np.linspace(mels[0], mels[-1], bands + 2), mels, hertz)
    bins = np.fft.rfftfreq(size, 1 / rate)
    rows = np.array([np.interp(bins, peaks[n : n + 3], [0, 1, 0]) for n in range(bands)])
    return rows * (2 / (peaks[2:] - peaks[:-2]))[:, None] if normalize else rows


POWER = "cudachunkfft size=400 hop=160 window=hann center=true ! cudachunkmap expr=norm(x)"


@NO_WARNINGS
@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"bands": 40, "scale": "htk", "normalize": False},
        {"bands": 1, "fmin": 300, "fmax": 3400},
    ],
)
def test_mel_bands(through, settings):
    x = noise((4000, 2), "i2")
    text = " ".join(f"{name}={value}" for name, value in settings.items())
    result = through(f"{POWER} ! cudachunkmel {text}", x, audio(rate=16000, channels=2))
    power = np.abs(stft(x, 400, 160, "hann")) ** 2
    assert_close(result, power @ mel_bank(16000, 400, **settings).T)


@pytest.mark.parametrize(
    ("between", "function"),
    [
        ("cudachunkreduce op=mean items=13", lambda x: x.reshape(2, 13, 2, -1).mean(1)),
        ("cudachunkreduce op=median axes=1", lambda x: x.mean(1)),
        ("cudachunkview index=1::2,0", lambda x: x[1::2, 0]),
        ("cudachunkfir taps=2 ! cudachunkiir b=2 ! cudachunkmap expr=x[0]", lambda x: 4 * x),
    ],
)
def test_a_spectrum_is_remembered_while_its_bins_stay(through, between, function):
    x = noise((4000, 2))
    result = through(f"{POWER} ! {between} ! cudachunkmel", x, upload="rate=16000")
    assert_close(result, function(np.abs(stft(x, 400, 160, "hann")) ** 2) @ mel_bank(16000, 400).T)


def test_caps_can_tell_of_a_stored_spectrum(through):
    caps = "tensor/strided,type=float32,dims=<0,201>,fft-size=400,fft-rate=16000"
    assert_close(through("cudachunkmel", np.eye(201, dtype="f4"), caps), mel_bank(16000, 400).T)


def test_a_stored_spectrum_has_the_limit_of_size():
    np.zeros(201, "f4").tofile("in")
    caps = "tensor/strided,type=float32,dims=<0,201>,fft-size=4294967696.0,fft-rate=16000"
    line = f"filesrc location=in ! {caps} ! cudachunkupload ! cudachunkmel ! fakesink"
    assert "fft-size from 0 to 16777216" in launch(line)


def test_empty_bands_get_a_warning():
    np.save("in", noise(999))
    with warns("bands=300 leaves"):
        assert read("in.npy", "rate=16000", f"{POWER} ! cudachunkmel bands=300").shape == (7, 300)


@pytest.mark.parametrize(
    ("line", "text"),
    [
        ("! cudachunkfft taps=1,2 window=hann", "taps takes the place of window"),
        ("! cudachunkfft taps=1,2 inverse=true", "taps cannot apply with inverse"),
        ("! cudachunkfft taps=empty.npy", "of taps has the shape (0,)"),
        ("! cudachunkfft center=true axes=1", "cannot apply with axes"),
        ("! cudachunkfft overlap=true", "overlap=true needs inverse=true"),
        ("! cudachunkfft inverse=true center=true", "needs overlap=true"),
        ("! cudachunkfft inverse=true overlap=true window=hann", "hop=1024 leaves samples"),
        ("! cudachunkfft inverse=true overlap=true hop=2000000000", "leaves samples"),
        ("! cudachunkfft inverse=true overlap=true", "needs spectra of 1024 bins"),
        (f"! {POWER} ! cudachunkmel", "Set rate on cudaupload"),
        ("rate=8000 ! cudachunkmel", "no spectrum of known size"),
        ("rate=8000 ! cudachunkfft ! cudachunkmel", "The spectrum is complex"),
        (f"rate=8000 ! {POWER} ! cudachunkview index=:,::-1 ! cudachunkmel", "no spectrum"),
        ("rate=1 ! cudachunkfft shift=true ! cudachunkmap expr=abs(x) ! cudachunkmel", "1024 bins"),
        (f"rate=8000 ! {POWER} ! cudachunkmel fmax=4001", "fmax=4001 is above half the rate"),
        (f"rate=8000 ! {POWER} ! cudachunkmel fmin=4000", "fmin=4000 is not below fmax"),
        ("! cudachunkmel bands=0", "bands=0 is out of range"),
    ],
)
def test_bad_settings_are_named(line, text):
    np.save("in", noise(2000))
    np.save("empty", noise(0))
    assert text in refusal(f"cudaupload {line}")
