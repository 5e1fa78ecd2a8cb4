"""HDF5 and Zarr as cudachunkfilesink writes them, against h5py and zarr-python."""

import os
import shlex
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from pipelines import NO_WARNINGS, launch, noise, read
from scipy import ndimage
from stores import TYPES, assert_reads, assert_same, counts

h5py = pytest.importorskip("h5py")
zarr = pytest.importorskip("zarr")
pytestmark = [pytest.mark.usefixtures("host", "in_folder"), NO_WARNINGS]

FIXTURES = Path(__file__).parent.parent / "fixtures"
COPY = "cudachunkfilesrc location=in.npy"


def load(name, dataset="/data"):
    if name.endswith(".zarr"):
        return zarr.open_array(name, mode="r")[...]
    with h5py.File(name) as file:
        return file[dataset][()]


def write(x, sink):
    np.save("in", x)
    assert launch(f"{COPY} ! cudachunkfilesink location={sink}") is None
    return x


def shard(k, count, chain="identity", sink=""):
    line = f"{COPY} shard={k}/{count} ! cudaupload ! {chain} ! cudadownload"
    assert launch(f"{line} ! cudachunkfilesink location=out.zarr {sink}") is None


def command(line, before=""):
    return subprocess.run(
        ["bash", "-c", f"{before} gst-launch-1.0 {line}"],
        capture_output=True,
        text=True,
        check=False,
    )


@pytest.mark.parametrize("name", ["out.h5", "out.zarr"])
@pytest.mark.parametrize("compression", ["auto", "none", "gzip"])
@pytest.mark.parametrize("shape", [(0, 3), (1,), (1_200_001,), (37, 300, 101), (2, 3, 1100, 501)])
def test_any_shape(name, compression, shape):
    x = write(counts(shape), f"{name} compression={compression}")
    assert_same(load(name), x)
    assert sorted(os.listdir()) == ["in.npy", name]
    if len(x):
        assert_same(read(name), x)


@pytest.mark.parametrize("name", ["out.h5", "out.zarr"])
@pytest.mark.parametrize("kind", TYPES[:-1])
def test_every_type(name, kind):
    x = write(counts((7, 3), kind), name)
    assert_same(load(name), x)


def test_the_defaults_and_a_name_for_the_dataset():
    x = write(counts((7, 3)), "out.zarr/")
    assert [type(codec).__name__ for codec in zarr.open_array("out.zarr").compressors] == [
        "ZstdCodec",
        "Crc32cCodec",
    ]
    write(x, "out.H5 dataset=entry/größe/x")
    assert_same(load("out.H5", "/entry/größe/x"), x)


def test_zstd_in_hdf5_warns_that_it_needs_a_plugin():
    pytest.importorskip("hdf5plugin")
    np.save("in", x := counts((700, 3000)))
    assert (
        "hdf5plugin" in command(f"{COPY} ! cudachunkfilesink location=o.h5 compression=zstd").stdout
    )
    assert_same(load("o.h5"), x)
    assert os.path.getsize("o.h5") < x.nbytes / 2


@pytest.mark.parametrize("name", ["out.h5", "out.zarr"])
def test_an_earlier_result_survives_a_failure_and_may_be_the_input(name):
    x = write(noise((900, 1000)), name)
    os.truncate("in.npy", 3_000_002)
    raw = "filesrc location=in.npy ! tensor/strided,type=float32,dims=<0>"
    assert "stray bytes" in launch(f"{raw} ! cudachunkfilesink location={name}")
    line = (
        f"cudachunkfilesrc location={name} ! cudaupload ! cudachunkscale ! cudadownload "
        f"! cudachunkfilesink location={name}"
    )
    full = command(line, "trap '' XFSZ; ulimit -f 500;")
    assert f'"{name}" cannot be written: File too large' in full.stderr
    assert full.returncode == 1
    assert_same(load(name), x)
    assert launch(line) is None
    assert_same(load(name), 2 * x)
    assert sorted(os.listdir()) == ["in.npy", name]


def test_only_a_zarr_array_is_replaced():
    np.save("in", counts((7, 3)))
    zarr.open_group("group.zarr")
    os.mkdir("empty.zarr")
    Path("file.zarr").touch()
    for name in ["group.zarr", "empty.zarr", "file.zarr"]:
        assert "is no Zarr array, so it is not replaced" in launch(
            f"{COPY} ! cudachunkfilesink location={name}"
        )
    zarr.create_array("old.zarr", data=np.ones(9), zarr_format=2)
    os.symlink("old.zarr", "link.zarr")
    x = write(counts((7, 3)), "link.zarr")
    assert_same(load("old.zarr"), x)
    assert sorted(os.listdir("old.zarr")) == ["c", "zarr.json"]


@pytest.mark.parametrize(
    ("line", "text"),
    [
        ("! cudachunkfilesink location=o.npy compression=gzip", "compression is for"),
        ("! cudachunkfilesink location=o.zarr dataset=x", "dataset is for"),
        (
            "! cudachunkfilesink location=o.h5 dataset=/",
            'The file "o.h5" makes the HDF5 library fail',
        ),
        ("! cudachunkfilesink location=no/o.zarr", '"no/o.zarr" cannot be written'),
        ("shard=0/2 ! cudachunkfilesink location=o.h5", "Put %d in location"),
        (
            "! cudaupload ! cudachunkmap expr=x type=bfloat16 ! cudadownload "
            "! cudachunkfilesink location=o.zarr",
            "cannot hold bfloat16",
        ),
    ],
)
def test_refusals(line, text):
    np.save("in", counts((7, 3)))
    assert text in launch(f"{COPY} {line}")
    assert os.listdir() == ["in.npy"]


@pytest.mark.parametrize("shape", [(2, 5), (2_900_001,), (47, 300, 301), (5, 1100, 501)])
@pytest.mark.parametrize("order", [[0, 1, 2], [2, 0, 3, 1]])
def test_shards_write_one_array_which_opens_after_the_last(shape, order):
    earlier = write(np.ones(3), "out.zarr")
    np.save("in", x := counts(shape))
    for k in order:
        assert_same(load("out.zarr"), earlier)
        shard(k, len(order))
    assert_same(load("out.zarr"), x)
    assert sorted(os.listdir()) == ["in.npy", "out.zarr"]


def test_the_join_only_renames_whole_rows_and_can_be_tried_again():
    np.save("in", x := counts((8, 300, 700)))
    shard(1, 2)
    (row,) = Path().glob(".out.zarr.shards/*/1/c/3/0/0")
    inode = row.stat().st_ino
    first = row.parents[3] / "first"
    first.write_text("")
    line = f"{COPY} shard=0/2 ! cudaupload ! identity ! cudadownload"
    assert "The shards of" in launch(f"{line} ! cudachunkfilesink location=out.zarr")
    first.write_text("4")
    shard(0, 2)
    assert_same(load("out.zarr"), x)
    assert os.stat("out.zarr/c/3/0/0").st_ino == inode


@pytest.mark.parametrize(
    "chain",
    [
        "cudachunkreduce op=sum items=7",
        "cudachunkfir taps=1,2,3 decimate=4",
        "cudachunkfft size=8",
        "cudachunkview index=5:-9:2",
        "tee name=t ! cudachunkconvolve sigma=1 ! cudadownload ! fakesink async=false t.",
    ],
)
def test_shards_behind_stages_equal_one_run(chain):
    np.save("in", noise((96, 5)))
    shard(0, 1, chain)
    whole = load("out.zarr")
    shutil.rmtree("out.zarr")
    for k in range(5):
        shard(k, 5, chain)
    assert_same(load("out.zarr"), whole)


def test_shards_of_batches_count_their_frames():
    counts((23, 4, 8), "u1").tofile("in")
    caps = "video/x-raw,format=GRAY8,width=8,height=4,framerate=25/1"
    for k, count, name in [(0, 1, "one.npy"), (1, 2, "out.zarr"), (0, 2, "out.zarr")]:
        line = f"cudachunkfilesrc location=in shard={k}/{count} ! {caps} ! cudaupload "
        line += f"! cudachunktensor batch=4 ! cudadownload ! cudachunkfilesink location={name}"
        assert launch(line) is None
    assert_same(load("out.zarr"), np.load("one.npy"))


def test_shards_of_a_zip_are_one_run_even_if_some_are_empty():
    np.save("in", x := noise((3, 5)))
    for k in range(5):
        source = f"{COPY} shard={k}/5 ! cudaupload"
        line = f"{source} ! cudachunkzip name=z expr=a+b ! cudadownload "
        assert launch(f"{line} ! cudachunkfilesink location=out.zarr {source} ! z.") is None
    assert_same(load("out.zarr"), 2 * x)


def test_a_shard_that_ends_early_is_not_joined():
    np.save("in", counts((20, 1 << 19)))
    line = f"{COPY} shard=0/2 num-buffers=1 ! cudaupload ! cudadownload"
    assert "has 4 items instead of 10" in launch(f"{line} ! cudachunkfilesink location=out.zarr")
    assert os.listdir() == ["in.npy"]


def test_runs_differ_by_the_order_of_stages_and_by_linked_files():
    np.save("in", noise(8))
    shard(0, 2, "cudachunkmap expr=x+1 ! cudachunkscale")
    shard(1, 2, "cudachunkscale ! cudachunkmap expr=x+1")
    with h5py.File("master.h5", "w") as file:
        file["x"] = h5py.ExternalLink("data.h5", "data")
    for k in range(2):
        write(np.full(8, k), "data.h5")
        line = f"cudachunkfilesrc location=master.h5 shard={k}/2"
        assert launch(f"{line} ! cudachunkfilesink location=out.zarr") is None
    assert not os.path.exists("out.zarr")


def test_raw_samples_under_the_name_of_a_format_get_a_warning():
    np.save("in", noise(8))
    assert "without a header" in command(f"{COPY} ! cudachunkfilesink location=o.tif").stdout


def test_shards_that_do_not_know_their_place():
    np.save("in", x := noise(300_000))
    for k in range(3):
        shard(k, 3, "cudachunkselect expr=x>0")
    assert_same(load("out.zarr"), np.stack([np.flatnonzero(x > 0), x[x > 0]], 1))


@pytest.mark.parametrize("change", ["input", "line", "taps", "run"])
def test_two_runs_never_mix(change):
    np.save("in", x := noise(90))
    np.save("taps", [1.0])
    chain, sink = "cudachunkfir taps=taps.npy", "run=a" if change == "run" else ""
    shard(0, 2, chain, sink)
    if change == "taps":
        np.save("taps", [2.0])
    elif change == "line":
        chain += " ! cudachunkscale"
    else:
        np.save("in", 2 * x)
    shard(1, 2, chain, sink := sink.replace("=a", "=b"))
    assert not os.path.exists("out.zarr")
    shard(1, 2, chain, sink)
    shard(0, 2, chain, sink)
    assert_same(load("out.zarr"), 2 * x)
    assert sorted(os.listdir()) == ["in.npy", "out.zarr", "taps.npy"]


def test_two_launches_never_mix(monkeypatch):
    np.save("in", noise(90))
    monkeypatch.setenv("SLURM_STEP_NUM_TASKS", "2")
    for job, k in [(1, 0), (2, 1)]:
        line = f"{COPY} shard=auto ! cudachunkfilesink location=out.zarr"
        ended = command(line, f"SLURM_JOB_ID={job} SLURM_PROCID={k}")
        assert "appears when all 2 are; 1 so far" in ended.stdout
    assert "also holds shards of another run" in ended.stdout
    assert not os.path.exists("out.zarr")


@pytest.mark.usefixtures("mpirun")
def test_the_smoothing_line_under_mpirun():
    zarr.create_array("volume.zarr", data=(x := noise((70, 100, 90))), chunks=(16, 32, 32))
    line = (
        "mpirun -n 4 gst-launch-1.0 cudachunkfilesrc location=volume.zarr shard=auto ! cudaupload "
        "! cudachunkconvolve sigma=2 ! cudadownload ! cudachunkfilesink location=smooth.zarr"
    )
    subprocess.run(shlex.split(line), check=True, capture_output=True)
    np.testing.assert_allclose(load("smooth.zarr"), ndimage.gaussian_filter(x, 2), atol=1e-6)
    assert sorted(os.listdir()) == ["smooth.zarr", "volume.zarr"]


@pytest.mark.parametrize(
    "name", ["none.h5", "gzip.h5", "zstd.h5", "none.zarr", "gzip.zarr", "zstd.zarr"]
)
def test_what_the_first_release_with_stores_wrote_still_opens(name):
    expected = (np.arange(60, dtype="i2") ** 2 - 99).reshape(5, 3, 4)
    assert_reads(f'"{FIXTURES / name}"', expected)
