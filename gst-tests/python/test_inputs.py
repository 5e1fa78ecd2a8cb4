"""Radio captures, raw files and arrays as people have them: read right, or refused by name."""

import bz2
import gzip
import io
import json
import lzma
import os
import struct
import tarfile
from pathlib import Path

import gstcudachunk
import numpy as np
import pytest
import scipy.io
from pipelines import NO_WARNINGS, fails, joined, launch, noise, read, warns, write_wav

pytestmark = [pytest.mark.usefixtures("host", "in_folder"), NO_WARNINGS]

RAMP = np.arange(1, 65)
PAIRS = RAMP[::2] + 1j * RAMP[1::2]
AS_COMPLEX = "cudachunkmap expr=x type=complex128"


@pytest.mark.parametrize("source", ["cudachunkfilesrc", "filesrc"])
@pytest.mark.parametrize(
    ("suffix", "stored", "expected"),
    [
        ("CU8", "u1", PAIRS - 127.5 - 127.5j),
        ("cs8", "i1", PAIRS),
        ("cs16", "i2", PAIRS),
        ("c16", "i2", PAIRS),
        ("cf32", "f4", PAIRS),
        ("cfile", "f4", PAIRS),
        ("fc64", "f8", PAIRS),
        ("16sc", "i2", PAIRS),
        ("f64", "f8", RAMP),
        ("f8", "f8", RAMP),
        ("u16", "u2", RAMP),
        ("S16", "i2", RAMP),
        ("s16be", ">i2", RAMP),
        ("bin", "f4", RAMP),
    ],
)
def test_a_suffix_gives_the_type(source, suffix, stored, expected):
    RAMP.astype(stored).tofile(f"a b.{suffix}")
    line = f'{source} location="a b.{suffix}" ! queue ! cudaupload ! {AS_COMPLEX} ! cudadownload'
    assert np.array_equal(joined(line), expected)


def test_type_wins_and_a_suffix_speaks_only_of_its_own_bytes():
    RAMP.astype("f4").tofile("in.cs16")
    assert np.array_equal(read("in.cs16", "type=f32"), RAMP)
    again = "cudadownload ! application/octet-stream ! cudaupload"
    assert np.array_equal(read("in.cs16", "type=f32", again), RAMP)


def test_shards_are_cut_by_the_suffix():
    RAMP[:10].astype("u1").tofile("in.cu8")
    assert read("in.cu8 shard=1/2").tolist() == [[5, 6], [7, 8], [9, 10]]


def test_suffixes_that_cannot_be_served_are_named():
    for name in ("in.s24", "in.cs16", "in.f64", "in.sigmf-data"):
        Path(name).write_bytes(bytes(24))
    with fails(r"suffix \.s24"):
        read("in.s24")
    with fails("SigMF"):
        joined("filesrc location=in.sigmf-data ! cudaupload")
    with fails("different types"):
        joined(
            "filesrc location=in.cs16 ! c. filesrc location=in.f64 ! c. concat name=c ! cudaupload"
        )


@pytest.mark.parametrize(
    ("spelling", "stored"),
    [
        (">i2", ">i2"),
        ("F32BE", ">f4"),
        (">f8", ">f8"),
        (">c8", ">c8"),
        (">c16", ">c16"),
        (">u1", "u1"),
    ],
)
def test_big_endian_bytes_are_put_in_order(backend, spelling, stored):
    x = noise(70001, stored.replace("u", "i")).view(stored)
    x.tofile("in")
    assert np.array_equal(read("in", f"type={spelling} chunk-size=9999"), x)
    with fails("only cudaupload"):
        read("in", chain="cudachunkmap expr=x type=>f4")


def record(datatype, samples, captures=(), **more):
    core = {f"core:{key}": value for key, value in more.items()}
    meta = {
        "global": {"core:datatype": datatype, "core:version": "1.2.0", **core},
        "captures": [{"core:sample_start": at, "core:header_bytes": n} for at, n in captures],
        "annotations": [],
    }
    Path("in.sigmf-meta").write_text(json.dumps(meta))
    Path(more.get("dataset", "in.sigmf-data")).write_bytes(samples)


@pytest.mark.parametrize("order", ["_le", "_be"])
@pytest.mark.parametrize("part", "f32 f64 i32 i16 u32 u16 i8 u8".split())
@pytest.mark.parametrize("kind", "rc")
def test_sigmf_has_every_core_datatype(backend, kind, part, order):
    bits = int(part[1:])
    stored = f"{'<' if order == '_le' else '>'}{part[0]}{bits // 8}"
    record(kind + part + (order if bits > 8 else ""), RAMP.astype(stored).tobytes())
    centre = (2**bits - 1) / 2 * (1 + 1j) if part[0] == "u" else 0
    file = "in.sigmf-meta" if order == "_le" else "in.sigmf-data"
    assert np.array_equal(read(file, chain=AS_COMPLEX), PAIRS - centre if kind == "c" else RAMP)


def test_sigmf_has_channels_headers_a_dataset_and_a_rate():
    frames = RAMP.astype("i2").reshape(-1, 2)
    samples = b"abc" + frames[:5].tobytes() + b"d" + frames[5:].tobytes() + b"end"
    more = {"num_channels": 2, "trailing_bytes": 3, "offset": 100, "sample_rate": 2.4e6}
    record("ri16_le", samples, [(100, 3), (103, 0), (105, 1)], dataset="other.dat", **more)
    assert np.array_equal(read("in.sigmf-meta"), frames)
    assert np.array_equal(read("in.sigmf-meta shard=1/8"), frames[4:8])
    for chain, rate in [("identity", 2.4e6), ("cudachunkfir taps=1 decimate=4", 6e5)]:
        (tensor,) = gstcudachunk.pull(
            f"cudachunkfilesrc location=in.sigmf-meta ! cudaupload ! {chain}"
        )
        assert tensor.sample.get_caps().get_structure(0).get_double("rate") == (True, rate)


def test_type_wins_over_sigmf_for_the_data_file():
    record("ci16_be", b"head" + RAMP.astype(">i2").tobytes(), [(0, 4)])
    for upload in ("type=cint16", "type=ci16_be"):
        assert np.array_equal(read("in.sigmf-data", upload, AS_COMPLEX), PAIRS)
    with warns("metadata says big-endian cint16"):
        assert np.array_equal(read("in.sigmf-data", "type=>i2"), RAMP)
    os.remove("in.sigmf-meta")
    with warns("read as raw"):
        assert len(read("in.sigmf-data", "type=int16")) == 66
    with fails(r"in\.sigmf-meta"):
        read("in.sigmf-data")


@pytest.mark.parametrize(
    ("datatype", "more", "text"),
    [
        ("ci12_le", {}, "core:datatype"),
        ("cu8", {"num_channels": 0}, "core:num_channels"),
        ("cu8", {"sample_rate": "fast"}, "core:sample_rate"),
        ("cu8", {"trailing_bytes": 9}, "cut short"),
        ("cu8", {"captures": [(2**62, 1)]}, "cut short"),
        ("cu8", {"captures": [(2, 1), (1, 1)]}, "order"),
        ("cu8", {"extensions": [{"name": "packed", "optional": False}]}, "packed"),
        ("cf64_le", {}, "8 stray bytes"),
    ],
)
def test_bad_sigmf_is_named(datatype, more, text):
    record(datatype, bytes(8), **more)
    with fails(text):
        read("in.sigmf-meta")
    Path("in.sigmf-meta").write_text("{\n")
    with fails("not valid JSON.*line 2"):
        read("in.sigmf-meta")


@pytest.mark.parametrize("kind", ["int16", "ri16_be"])
def test_a_type_that_agrees_with_a_big_endian_file_changes_nothing(kind):
    record("ri16_be", RAMP.astype(">i2").tobytes(), num_channels=2)
    np.save("in", RAMP.astype(">i2").reshape(-1, 2))
    for name in ("in.sigmf-meta", "in.sigmf-data", "in.npy"):
        assert np.array_equal(read(name, f"type={kind}"), RAMP.reshape(-1, 2))
    assert np.array_equal(read("in.sigmf-data", f"type={kind} dims=4"), RAMP.reshape(-1, 4))
    np.save("in", RAMP.astype("<i2"))
    with fails("contradicts"):
        read("in.npy", "type=ri16_be")


def written_by(write):
    file = io.BytesIO()
    write(file)
    return file.getvalue()


def tar(file):
    with tarfile.open(fileobj=file, mode="w") as archive:
        archive.addfile(tarfile.TarInfo("a.sigmf-meta"))


HEADERS = {
    "FITS": b"SIMPLE  =                    T".ljust(2880),
    "MRC": struct.pack("<4i", 4, 4, 1, 2).ljust(208, b"\0") + b"MAP DA",
    "TIFF": b"II*\0" + struct.pack("<IHHHII", 8, 1, 256, 3, 1, 4),
    "a TIFF": b"MM\0*" + struct.pack(">I", 6000),
    "HDF5": b"\x89HDF\r\n\x1a\n",
    "an HDF5": bytes(1024) + b"\x89HDF\r\n\x1a\n",
    "MATLAB": written_by(lambda file: scipy.io.savemat(file, {"x": RAMP})),
    "npz": written_by(lambda file: np.savez(file, RAMP)),
    "SigMF archive": written_by(tar),
    "zstd": b"\x28\xb5\x2f\xfd\x24",
    "gzip": gzip.compress(b"x"),
    "bzip2": bz2.compress(b"x"),
    "xz": lzma.compress(b"x"),
    "flac.*decodebin": b"fLaC\0\0\0\x22",
    "png": b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR",
    "text of": written_by(lambda file: np.savetxt(file, noise(900, "c8"), header="x\ny")),
    "text": written_by(lambda file: np.savetxt(file, noise(900), header="x")),
}


STORES = ["TIFF", "a TIFF", "HDF5", "an HDF5"]


@pytest.mark.parametrize("name", STORES)
def test_nor_does_that_of_a_store_which_cannot_be_opened(name):
    contents = HEADERS[name].ljust(16384, b"\0")
    Path("in").write_bytes(contents)
    with fails(f"{name}.*Read it with cudachunkfilesrc"):
        joined("filesrc blocksize=100 location=in ! cudaupload")
    with warns(name):
        assert (
            joined("filesrc location=in ! cudaupload type=int16 ! cudadownload").tobytes()
            == contents
        )
    for source, upload in [("in", ""), ("in shard=1/2", ""), ("in", "type=int16")]:
        with fails("libtiff|HDF5 library"):
            read(source, upload)
    with warns("the file's own bytes"):
        assert read("in", "type=uint8").tobytes() == contents
    assert read("in offset=0").tobytes() == contents


@pytest.mark.parametrize("name", [name for name in HEADERS if name not in STORES])
def test_a_header_never_becomes_samples_without_a_word(name):
    contents = HEADERS[name].ljust(16384, b"\0")[:16384]
    Path("in").write_bytes(contents)
    for source in ("cudachunkfilesrc", "cudachunkfilesrc shard=1/2", "filesrc blocksize=100"):
        with fails(name):
            joined(f"{source} location=in ! cudaupload")
    with warns(name):
        assert read("in", "type=int16").tobytes() == contents
    assert read("in", "type=uint8").tobytes() == contents
    assert read("in offset=0").tobytes() == contents


@pytest.mark.parametrize(
    "start",
    [
        b"PK",
        b"PK\3\4",
        b"II*\0",
        b"MM\0*",
        b"BM",
        b"BZh9",
        b"\x1f\x8b\x08",
        b"\xff\xd8\xff",
        b"ID3",
        b"P5",
        b"\xff\xfb\x90",
        b"CDF\1",
        b"MZ",
        b"RIFF",
        b"1\n",
        b"\x28\xb5\x2f\xfd\xff",
    ],
)
def test_samples_may_look_like_a_short_signature(start):
    contents = start + noise(2000).tobytes()[len(start) :]
    Path("in").write_bytes(contents)
    assert read("in").tobytes() == contents


def test_offset_skips_a_header_of_any_length():
    Path("in.npy").write_bytes(HEADERS["FITS"] + b"." + RAMP.astype(">f4").tobytes())
    assert np.array_equal(read("in.npy offset=2881", "type=>f4"), RAMP)
    assert np.array_equal(read("in.npy offset=2881 shard=1/2", "type=>f4"), RAMP[32:])
    with fails("offset=9999 is past the end"):
        read("in.npy offset=9999")
    with fails("offset=-2"):
        read("in.npy offset=-2")


@pytest.mark.parametrize(
    ("kind", "stored", "between", "expected"),
    [
        ("cint16", "i2", "identity", PAIRS),
        ("cuint8", "u1", "identity", PAIRS - 127.5 - 127.5j),
        ("complex64", "i2", "audioconvert", PAIRS / 32768),
    ],
)
def test_a_stereo_wav_is_i_and_q(backend, kind, stored, between, expected):
    write_wav("iq.wav", RAMP.astype(stored).reshape(-1, 2))
    line = f"filesrc location=iq.wav ! wavparse ! {between} ! cudaupload type={kind}"
    assert np.array_equal(joined(f"{line} ! {AS_COMPLEX} ! cudadownload"), expected)
    with warns("wavparse"):
        read("iq.wav", "type=cint8")
    with fails("audioconvert before cudaupload, or use c"):
        joined("filesrc location=iq.wav ! wavparse ! cudaupload type=cint32")


@pytest.mark.parametrize(
    ("shape", "kind"), [((16, 4), "f4"), ((7, 3, 5), ">c16"), ((70001, 1, 17), "i2")]
)
def test_fortran_order_is_put_right(shape, kind):
    x = noise(shape, kind)
    np.save("in", np.asfortranarray(x))
    assert np.array_equal(read("in.npy"), x)
    assert np.array_equal(read("in.npy shard=1/2", "chunk-size=1000"), x[len(x) // 2 :])


def test_a_huge_array_in_fortran_order_is_refused():
    np.lib.format.open_memmap("in.npy", "w+", "f4", (1 << 28, 3), fortran_order=True)
    with fails("2 GiB.*ascontiguousarray"):
        read("in.npy")


def test_a_second_array_is_counted():
    Path("two.npy").write_bytes(2 * written_by(lambda file: np.save(file, RAMP.astype("f4"))))
    with warns("384 bytes past"):
        assert np.array_equal(read("two.npy"), RAMP)
    np.save("in", np.ones(1, "f4"))
    with warns("384 bytes past"):
        read("in.npy", chain="cudachunkfir taps=two.npy")


def test_dims_regroups_an_array_of_one_axis():
    np.save("in", RAMP[:60].astype("i2"))
    assert np.array_equal(read("in.npy", "dims=3,4"), RAMP[:60].reshape(5, 3, 4))
    assert np.array_equal(read("in.npy shard=1/2", "dims=3,4"), RAMP[24:60].reshape(3, 3, 4))
    with fails("8 stray bytes"):
        read("in.npy", "dims=7")


def test_raw_parsers_may_follow_the_download():
    np.save("in", RAMP.astype("u1"))
    line = "cudachunkfilesrc location=in.npy ! cudaupload ! cudadownload"
    audio = joined(f"{line} ! rawaudioparse pcm-format=u8 num-channels=2 ! audio/x-raw")
    assert np.array_equal(audio, RAMP.reshape(-1, 2))
    video = joined(f"{line} ! rawvideoparse format=gray8 width=4 height=2 ! video/x-raw")
    assert np.array_equal(video, RAMP.reshape(-1, 4))


def test_a_tilde_is_the_home_folder(program, monkeypatch, tmp_path):
    (tmp_path / "home").mkdir()
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    np.save("home/in", np.ones(4, "f4"))
    np.save("home/dark", np.float32(3))
    Path("home/taps.txt").write_text("2")
    line = (
        "cudachunkfilesrc location=~/in.npy ! cudaupload ! "
        "cudachunkmap expr=x+d arrays=d=~/dark.npy ! "
        "cudachunkfir taps=~/taps.txt ! cudadownload ! tee name=t ! queue ! "
        "cudachunkfilesink location=~/out.npy t. ! queue"
    )
    program(f"import gstcudachunk; list(gstcudachunk.pull({line!r}))")
    assert np.load("home/out.npy").tolist() == [8] * 4


def test_complex128_stays_exact(backend):
    x = noise((50, 3), "c16")
    np.save("in", x)
    assert np.array_equal(read("in.npy", chain="cudachunkscale factor=0.1"), x * 0.1)
    assert np.array_equal(read("in.npy", chain="cudachunkmap expr=imag(x)"), x.imag)
    assert np.array_equal(
        read("in.npy", chain='cudachunkmap expr="real(x) > 0" type=uint8'), x.real > 0
    )
    assert np.allclose(read("in.npy", chain="cudachunkreduce"), x.sum(0), rtol=1e-14, atol=0)
    assert not launch("cudachunkfilesrc location=in.npy ! cudachunkfilesink location=out.npy")
    assert np.array_equal(np.load("out.npy"), x)
    assert np.array_equal(np.from_dlpack(gstcudachunk.from_sample(gstcudachunk.to_sample(x))), x)
