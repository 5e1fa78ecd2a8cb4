"""Coefficients from files, and results that would not be what a user meant."""

import warnings
from pathlib import Path

import numpy as np
import pytest
from pipelines import NO_WARNINGS, fails, joined, noise, pictures, read, warns, write_wav

pytestmark = [pytest.mark.usefixtures("backend", "in_folder"), NO_WARNINGS]

TAPS = np.array([0.25, 0.5, 0.125])


def response(taps, channels=1):
    np.save("impulse", np.eye(3, 1, dtype="f4").repeat(channels, axis=1))
    return read("impulse.npy", chain=f"cudachunkfir taps={taps}").T.squeeze()


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("taps.txt", lambda name: np.savetxt(name, TAPS, header="low pass")),
        ("taps.csv", lambda name: np.savetxt(name, [TAPS], delimiter=",", encoding="utf-8-sig")),
        ("taps", lambda name: Path(name).write_text("h\r\n0,25\r\n0,5\r\n0,125", "utf-16")),
        ("taps.npy", lambda name: np.save(name, TAPS[:, None])),
        ("taps.npy", lambda name: np.save(name, TAPS[None])),
        ("a b.wav", lambda name: write_wav(name, (TAPS[:, None] * 32768).astype("i2"))),
    ],
)
def test_taps_come_from_what_tools_write(name, write):
    write(name)
    assert np.array_equal(response(f'"{name}"'), TAPS)
    assert np.array_equal(response(f'"{name}"', channels=2), [TAPS, TAPS])


@pytest.mark.parametrize("kind", ["f4", "f8", "c8", "c16"])
@pytest.mark.parametrize("show", [repr, str, lambda x: str(x.tolist())])
@pytest.mark.parametrize("length", [8, 37])
def test_whatever_numpy_prints_comes_back(kind, show, length):
    taps = np.round(noise(length, kind) * 64) / 64
    np.save("in", np.eye(length, dtype="f4")[0])
    assert np.array_equal(read("in.npy", chain=f'cudachunkfir taps="{show(taps)}"'), taps)


def test_a_stereo_response_filters_each_channel_and_minds_its_rate():
    write_wav("taps.wav", (np.stack([TAPS, -TAPS], 1) * 32768).astype("i2"), 44100)
    assert np.array_equal(response("taps.wav", channels=2), [TAPS, -TAPS])
    with warns("44100 Hz, but the input has 8000"):
        joined(
            "audiotestsrc num-buffers=1 ! audio/x-raw,rate=8000,channels=2 ! "
            "cudaupload ! cudachunkfir taps=taps.wav ! cudadownload"
        )
    Path("taps.wav").write_bytes(Path("taps.wav").read_bytes()[:20])
    with fails('"taps.wav" of taps'):
        response("taps.wav")


def test_a_column_that_fits_the_channels_is_still_a_tap_for_each():
    np.save("taps", TAPS[:, None])
    with warns("single tap"):
        assert np.array_equal(response("taps.npy", channels=3)[:, 0], TAPS)


def test_matrices_and_means_come_from_text_too():
    np.save("in", np.array([[1, 10]], "f4"))
    Path("m.csv").write_text("a;b;c\n0,5;1;2\n3;4;5\n")
    for matrix, expected in [
        ("m.csv", [[30.5, 41, 52]]),
        ('"1 2; 3 4"', [[31, 42]]),
        ("2,3", [32]),
    ]:
        assert read("in.npy", chain=f"cudachunkmatmul matrix={matrix}").tolist() == expected
    np.savetxt("std.txt", TAPS)
    line = f"{pictures(1)} ! cudaupload ! cudachunktensor {{}} ! cudadownload"
    assert np.array_equal(
        joined(line.format('mean="0,25; 0,5; 0,125" std=std.txt')),
        joined(line.format("mean=0.25,0.5,0.125 std=0.25,0.5,0.125")),
    )


@pytest.mark.parametrize("stage", ["cudachunkfir taps=1", "cudachunkmatmul matrix=1"])
@pytest.mark.parametrize("samples", ["U8", "S16LE", "S24LE", "S24_32LE", "U32BE", "F64LE"])
def test_audio_leaves_at_full_scale_1(stage, samples):
    write_wav("half.wav", np.full((64, 1), 16384, "i2"))
    source = "filesrc location=half.wav ! wavparse ! audioconvert dithering=none"
    result = joined(
        f"{source} ! audio/x-raw,format={samples} ! cudaupload ! {stage} ! cudadownload"
    )
    assert result.ravel().tolist() == [0.5] * 64


@pytest.mark.parametrize("shape", [(1, 4096), (2, 100)])
def test_a_filter_across_the_wrong_axis_is_warned_of(shape):
    np.save("in", noise(shape))
    with warns("transposed"):
        read("in.npy", chain="cudachunkfir taps=1,2,1")
    np.save("in", noise(shape).T)
    read("in.npy", chain="cudachunkfir taps=1,2,1")


@pytest.mark.parametrize(
    ("properties", "count"),
    [
        ('expr="(x - whole) * gain"', 1),
        ("expr=x/2", 1),
        ("expr=sqrt(x)", 1),
        ("expr=x*k params=k=0.5", 1),
        ("expr=x*k params=k=2", 0),
        ('expr="max(x - whole, 0) % 7 + pow(x, 3) + i"', 0),
        ('expr="x > 0.5 ? round(x * gain) : 4 / 2"', 0),
        ("expr=x/2 type=uint16", 0),
    ],
)
def test_rounded_fractions_are_warned_of_once(properties, count):
    np.save("in", np.arange(400, dtype="u2").reshape(-1, 2))
    np.save("whole", np.array([1.0, 2.0]))
    np.save("gain", np.array([1.0, 0.5]))
    stage = f"cudachunkmap {properties} arrays=whole=whole.npy,gain=gain.npy"
    with warnings.catch_warnings(record=True) as seen:
        warnings.simplefilter("always")
        assert read("in.npy", "chunk-size=100", stage).dtype == "u2"
    assert ["type=float32" in str(warning.message) for warning in seen] == [True] * count


def test_counts_are_exact_with_a_type_and_warned_of_without():
    np.save("in", np.full((3003, 2), 65535, "u2"))
    for cut in ("", "chunk-size=1000"):
        assert (read("in.npy", cut, "cudachunkreduce items=1001 type=int64") == 65600535).all()
    with warns("type=int64") as seen:
        assert (read("in.npy", "chunk-size=1000", "cudachunkreduce items=1001") == 65600536).all()
    assert len(seen) == 1
    assert (read("in.npy", chain="cudachunkreduce items=3") == 196605).all()
    assert (read("in.npy", chain="cudachunkreduce items=1001 type=float32") == 65600536).all()
    with warns("did not fit type=uint16"):
        assert (read("in.npy", chain="cudachunkreduce type=uint16") == 65535).all()
    with fails("is real"):
        read("in.npy", chain="cudachunkreduce type=complex64")


@pytest.mark.parametrize(
    ("values", "settings", "text"),
    [
        (np.array([1000, 2000], "i4"), "op=mean type=uint8", "did not fit type=uint8"),
        (np.array([1, np.nan], "f4"), "type=int64", "did not fit type=int64"),
        (np.array([65535, 65535], "u2"), "type=float16", "did not fit type=float16"),
        (np.array([1, 2**64 - 1], "u8"), "op=max", "type=uint64"),
    ],
)
def test_a_result_beyond_its_type_is_warned_of(values, settings, text):
    np.save("in", values)
    with warns(text):
        read("in.npy", chain=f"cudachunkreduce {settings}")
    np.save("in", np.array([1, 2], values.dtype))
    read("in.npy", chain=f"cudachunkreduce {settings}")


@pytest.mark.parametrize("kind", ["uint32", "int64", "uint64"])
def test_wide_integers_keep_every_digit(kind):
    limits = np.iinfo(kind)
    x = np.random.default_rng(1).integers(limits.min, limits.max, (4000, 3), kind)
    np.save("in", x)
    for op in ("min", "max"):
        result = read(
            "in.npy", "chunk-size=5000", f"cudachunkreduce op={op} items=2000 type={kind}"
        )
        assert np.array_equal(result, getattr(x.reshape(2, -1, 3), op)(1))
    np.save("in", x // 4096)
    result = read("in.npy", "chunk-size=5000", "cudachunkreduce type=int64")
    assert result.tolist() == [(x // 4096).sum(0).tolist()]
