"""cudachunkfilesrc and cudachunkfilesink, against NumPy."""

import os
import resource
import shlex
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import gstcudachunk
import numpy as np
import pytest
from gi.repository import Gst
from pipelines import PATIENCE, arrays, eventually, launch, noise, pictures

pytestmark = pytest.mark.usefixtures("host", "in_folder")

UP_AND_DOWN = "cudaupload ! cudadownload"


def copy(source="in.npy", chain=UP_AND_DOWN, sink="out.npy"):
    return launch(
        f"cudachunkfilesrc location={source} ! {chain} ! cudachunkfilesink location={sink}"
    )


@pytest.mark.parametrize("kind", "u1 <i2 >i2 >u4 <i8 >f2 <f4 >f8 <c8 >c8 <c16 >c16".split())
@pytest.mark.parametrize("shape", [(700001,), (9, 3, 5), (0, 4)])
def test_a_npy_file_keeps_its_type_shape_and_values(kind, shape):
    x = np.abs(noise(shape, "i2")).astype(kind) if "c" not in kind else noise(shape, kind)
    np.save("in", x)
    assert copy() is None
    assert np.load("out.npy").dtype == x.dtype.newbyteorder("=")
    assert np.array_equal(np.load("out.npy"), x)
    assert sorted(os.listdir()) == ["in.npy", "out.npy"]


@pytest.mark.parametrize(("threads", "chunk"), [(1, 1000), (7, 1 << 20), (3, 5 << 20)])
def test_a_raw_file_arrives_whole(backend, threads, chunk):
    x = noise(3_000_001)
    x.tofile("in")
    assert (
        copy(f"in threads={threads}", f"cudaupload chunk-size={chunk} ! cudadownload", "out")
        is None
    )
    assert Path("out").read_bytes() == x.tobytes()


@pytest.mark.parametrize(
    ("array", "text"),
    [
        (np.zeros((3, 0)), "from 1 to"),
        (np.zeros(3, "f4,i4"), "record array"),
    ],
)
def test_arrays_that_cannot_stream_are_refused_with_the_remedy(array, text):
    np.save("in", array)
    assert text in copy()


def test_a_file_in_memory_is_written_whole(backend):
    """With eight processors or more, this goes through a mapping."""
    x = noise(2_500_001)
    np.save("in", x)
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        assert copy(sink=f"{folder}/out.npy") is None
        assert np.array_equal(np.load(f"{folder}/out.npy"), x)


def test_bad_sources_are_named():
    np.save("short", noise(100))
    os.truncate("short.npy", 300)
    os.mkfifo("pipe")
    Path("text.npy").write_text("1 2 3")
    assert "needs 400 bytes of data, but it has 172" in copy("short.npy")
    assert "No such file" in copy("absent")
    assert "fdsrc" in copy("pipe")
    assert "is a folder" in copy(".")
    assert "not a .npy file" in copy("text.npy")
    assert "threads=65" in copy("text.npy threads=65")
    for shard in ("4/4", "1", "-1/2", "0/0", "a/b"):
        assert "neither auto nor K/N" in copy(f"text.npy shard={shard}")
    assert not os.path.exists("out.npy")


@pytest.mark.parametrize("size", [20 << 20, 200 << 20])
def test_a_file_that_shrinks_is_an_error(size):
    Path("in").touch()
    os.truncate("in", size)
    with pytest.raises(gstcudachunk.PipelineError, match="shrank"):
        for _ in gstcudachunk.pull("cudachunkfilesrc location=in"):
            os.truncate("in", 1000)


@pytest.mark.parametrize("source", ["in.npy", "in"])
@pytest.mark.parametrize("count", [1, 3, 12])
def test_shards_joined_equal_one_run(source, count):
    x = noise((10, 3), "i2")
    np.save("in", x)
    x.tofile("in")
    chain = "cudaupload type=int16 dims=3 ! cudachunkmap expr=x+i ! cudadownload"
    for k in range(count):
        assert copy(f"{source} shard={k}/{count}", chain, "out-%02d.npy") is None
    joined = np.concatenate([np.load(f"out-{k:02}.npy") for k in range(count)])
    assert np.array_equal(joined, x + np.arange(30).reshape(10, 3))


def test_a_shard_counts_its_groups_from_its_place_and_starts_a_stock_file():
    np.ones(40, "f4").tofile("in")
    chain = "cudaupload ! cudachunkreduce items=5 ! cudachunkmap expr=100*x+i ! cudadownload"
    assert not launch(f"cudachunkfilesrc location=in shard=1/2 ! {chain} ! filesink location=out")
    assert np.fromfile("out", "f4").tolist() == [504, 505, 506, 507]


def test_shards_need_an_item_size_and_a_name_each():
    noise(10).tofile("in")
    assert "Put %d in location" in copy("in shard=0/2")
    assert "nothing downstream tells their size" in copy("in shard=0/2", "identity", "out%d")
    assert (
        copy("in shard=1/2", "tensor/strided,type=float64,dims=<0> ! " + UP_AND_DOWN, "out%d")
        is None
    )
    assert os.path.getsize("out1") == 24


@pytest.mark.parametrize(
    ("variables", "first"),
    [
        ("", 0),
        ("PMI_RANK=2 PMI_SIZE=4", 4),
        ("SLURM_PROCID=3 SLURM_NTASKS=4", 6),
        ("SLURM_PROCID=0 SLURM_NTASKS=2 OMPI_COMM_WORLD_RANK=1 OMPI_COMM_WORLD_SIZE=4", 2),
        ("SLURM_PROCID=0 SLURM_NTASKS=2 RANK=2 WORLD_SIZE=4 LOCAL_RANK=0", 4),
        ("SLURM_PROCID=1 SLURM_NTASKS=4 RANK=-1 WORLD_SIZE=1", 2),
        ("PMI_RANK=0 PMI_SIZE=2 RANK=3 WORLD_SIZE=4 TORCHELASTIC_RUN_ID=none", 6),
    ],
)
def test_auto_asks_the_launcher(monkeypatch, variables, first):
    for setting in variables.split():
        monkeypatch.setenv(*setting.split("="))
    np.save("in", np.arange(8))
    (items,) = arrays("cudachunkfilesrc location=in.npy shard=auto")
    assert items.tolist() == list(range(first, first + 2 if variables else 8))


@pytest.mark.parametrize(
    ("variables", "text"),
    [("RANK=1 WORLD_SIZE=4", "shard 1 of 4, from RANK=1"), ("", "whole file")],
)
def test_auto_says_what_it_took(monkeypatch, variables, text):
    for setting in variables.split():
        monkeypatch.setenv(*setting.split("="))
    np.save("in", np.arange(8))
    line = "gst-launch-1.0 cudachunkfilesrc location=in.npy shard=auto ! fakesink"
    assert text in subprocess.check_output(line.split(), text=True, timeout=PATIENCE)


@pytest.mark.parametrize("variables", ["SLURM_NTASKS=4", "SLURM_STEP_NUM_TASKS=4 SLURM_PTY_PORT=1"])
def test_a_slurm_script_or_shell_without_srun_is_warned(monkeypatch, variables):
    for setting in ["SLURM_PROCID=0", *variables.split()]:
        monkeypatch.setenv(*setting.split("="))
    np.save("in", np.arange(8))
    with pytest.warns(gstcudachunk.PipelineWarning, match="only shard 0 of 4"):
        arrays("cudachunkfilesrc location=in.npy shard=auto")


def test_the_example_jobs_run(mpirun, monkeypatch):
    monkeypatch.setenv("ROWS", "2")
    monkeypatch.setenv("CUDACHUNK_PYTHON", sys.executable)
    subprocess.run(["jobs", "."], check=True, timeout=120, stdin=subprocess.DEVNULL)
    assert np.load("spectra.npy").shape == (2, 4096)
    assert np.load("out-3.npy").shape == np.load("smooth-3.npy").shape == (10, 256, 256)
    for picture in ("spectrogram.png", "median.png"):
        assert Path(picture).read_bytes().startswith(b"\x89PNG")


def test_four_ranks_under_mpirun(mpirun):
    scan = np.abs(noise((41, 30, 20)))
    np.save("scan", scan)
    line = (
        "mpirun -n 4 gst-launch-1.0 cudachunkfilesrc location=scan.npy shard=auto ! cudaupload ! "
        'cudachunkmap expr="sqrt(x)" ! cudadownload ! cudachunkfilesink location=out-%d.npy'
    )
    subprocess.run(shlex.split(line), check=True, timeout=120, stdin=subprocess.DEVNULL)
    shards = [np.load(f"out-{k}.npy") for k in range(4)]
    assert [len(shard) for shard in shards] == [10, 10, 10, 11]
    assert np.array_equal(np.concatenate(shards), np.sqrt(scan))


def assert_untouched():
    assert Path("out.npy").read_text() == "earlier"
    assert [name for name in os.listdir() if name not in ("in.npy", "in")] == ["out.npy"]


@pytest.mark.parametrize(
    "chain",
    [
        "identity error-after=3 ! " + UP_AND_DOWN,
        UP_AND_DOWN + " ! identity error-after=3 ! queue",
        "identity error-after=3",
        "cudaupload ! cudachunkreduce items=1000 ! identity error-after=3 ! cudadownload",
    ],
)
def test_an_error_upstream_leaves_the_earlier_file(chain):
    np.save("in", np.zeros(6 << 20, "f4"))
    Path("out.npy").write_text("earlier")
    assert "Failed after" in copy(chain=chain)
    assert_untouched()


def test_stray_bytes_leave_the_earlier_file():
    Path("in").write_bytes(bytes(4001))
    Path("out.npy").write_text("earlier")
    assert "1 stray byte" in copy("in")
    assert_untouched()


def test_a_write_that_fails_leaves_the_earlier_file():
    np.save("in", noise(1 << 20))
    Path("out.npy").write_text("earlier")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, limits[1]))
    try:
        assert "File too large" in copy()
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert_untouched()


def test_a_kill_leaves_the_earlier_file():
    Path("out.npy").write_text("earlier")
    line = "gst-launch-1.0 -q audiotestsrc is-live=true ! cudachunkfilesink location=out.npy"
    with subprocess.Popen(line.split()) as child:

        def is_writing():
            try:
                files = Path(f"/proc/{child.pid}/fd").iterdir()
                return any(
                    os.readlink(f).startswith(os.getcwd() + "/") and f.stat().st_size for f in files
                )
            except FileNotFoundError:
                return False

        writing = eventually(is_writing)
        child.send_signal(signal.SIGKILL)
    assert writing
    assert Path("out.npy").read_text() == "earlier"


def test_a_file_is_replaced_through_its_link_with_its_mode_even_if_it_is_the_input():
    np.save("in", np.arange(5))
    os.chmod("in.npy", 0o640)
    os.symlink("in.npy", "out.npy")
    assert copy(chain="cudaupload ! cudachunkscale ! cudadownload") is None
    assert os.path.islink("out.npy")
    assert os.stat("in.npy").st_mode & 0o777 == 0o640
    assert np.load("in.npy").tolist() == [0, 2, 4, 6, 8]


@pytest.mark.parametrize(
    ("location", "name"), [("50% %s %n é", "50% %s %n é"), ("%%d-%d-%d", "%d-0-0")]
)
def test_a_location_stays_text(location, name):
    np.save("in", np.arange(5))
    assert copy(sink=f'"{location}"') is None
    assert os.path.getsize(name) == 40


@pytest.mark.parametrize(
    ("upload", "sink", "text"),
    [
        ("type=bfloat16", "out.npy", "expr=x type=float32"),
        ("type=cint16", "out.NPY", "expr=x type=complex64"),
        ("", "absent/out", "No such file"),
        ("", ".", "Is a directory"),
        ("", "pipe", "filesink"),
    ],
)
def test_bad_sinks_are_named(upload, sink, text):
    noise(4).tofile("in")
    os.mkfifo("pipe")
    assert text in copy("in", f"cudaupload {upload} ! cudadownload", sink)
    assert sorted(os.listdir()) == ["in", "pipe"]


@pytest.mark.parametrize(
    ("line", "join"),
    [
        (pictures(5), np.stack),
        (pictures(5, "RGBP"), np.stack),
        (pictures(5) + " ! cudaupload ! cudachunktensor batch=2 ! cudadownload", np.concatenate),
        (pictures(5) + " ! cudaupload ! cudachunkmap expr=x type=float16 ! cudadownload", np.stack),
        ("audiotestsrc num-buffers=3 ! audio/x-raw,channels=2", np.concatenate),
    ],
)
def test_media_become_arrays(line, join):
    assert not launch(f"{line} ! cudachunkfilesink location=out.npy")
    assert np.array_equal(np.load("out.npy"), join(arrays(line)))


def test_a_muxer_may_rewrite_its_header():
    assert not launch(
        "audiotestsrc num-buffers=9 ! wavenc ! tee name=t ! "
        "queue ! filesink location=stock t. ! queue ! cudachunkfilesink location=ours"
    )
    assert Path("ours").read_bytes() == Path("stock").read_bytes()


def test_a_parser_may_follow_the_source():
    assert not launch("audiotestsrc num-buffers=9 ! wavenc ! filesink location=in.wav")
    assert copy("in.wav", "wavparse ! " + UP_AND_DOWN) is None
    assert np.array_equal(
        np.load("out.npy"), np.concatenate(arrays("audiotestsrc num-buffers=9"))[:, 0]
    )


@pytest.mark.parametrize(
    ("sink", "text"),
    [("absent/out", "No such file"), ("absent/%d", "No such file"), ("out", "Put %d")],
)
def test_a_wrong_location_is_found_before_any_output(sink, text):
    np.save("in", noise(9))
    pipeline = Gst.parse_launch(
        f"cudachunkfilesrc location=in.npy shard=1/2 ! cudachunkfilesink location={sink}"
    )
    pipeline.set_state(Gst.State.PAUSED)  # Nothing is rendered in this state.
    error = pipeline.get_bus().timed_pop_filtered(PATIENCE * Gst.SECOND, Gst.MessageType.ERROR)
    pipeline.set_state(Gst.State.NULL)
    assert text in error.parse_error()[0].message


def test_segments_of_results_are_appended():
    np.save("in", np.arange(100, dtype="f4"))
    pipeline = Gst.parse_launch(
        "cudachunkfilesrc location=in.npy ! cudaupload ! cudachunkreduce op=min ! cudadownload ! "
        "cudachunkfilesink location=out.npy"
    )
    pipeline.set_state(Gst.State.PAUSED)
    pipeline.get_state(PATIENCE * Gst.SECOND)
    flags = Gst.SeekFlags
    for start, how in [(4, flags.FLUSH | flags.SEGMENT), (80, flags.SEGMENT), (160, flags.NONE)]:
        pipeline.seek(
            1, Gst.Format.BYTES, how, Gst.SeekType.SET, start, Gst.SeekType.SET, start + 8
        )
        pipeline.set_state(Gst.State.PLAYING)
        ends = Gst.MessageType.SEGMENT_DONE | Gst.MessageType.EOS
        assert pipeline.get_bus().timed_pop_filtered(PATIENCE * Gst.SECOND, ends)
    pipeline.set_state(Gst.State.NULL)
    assert np.load("out.npy").tolist() == [1, 20, 40]


def test_a_shard_counts_its_batches_from_its_place():
    Path("in").write_bytes(bytes(8 * 16))
    frames = "video/x-raw,format=GRAY8,width=4,height=4,framerate=1/1"
    chain = f"{frames} ! cudaupload ! cudachunktensor batch=2 ! cudachunkmap expr=i ! cudadownload"
    assert copy("in shard=1/2", chain, "out%d.npy") is None
    assert np.load("out1.npy").ravel().tolist() == list(range(64, 128))


@pytest.mark.parametrize(("length", "shard"), [(9, "1/3"), (12, "1/3"), (9, "1/2")])
def test_zipped_shards_must_start_together(length, shard):
    np.save("a", np.arange(9))
    np.save("b", np.arange(length))
    error = launch(
        "cudachunkzip name=z expr=a+b shortest=true ! cudadownload ! "
        "cudachunkfilesink location=out%d.npy "
        "cudachunkfilesrc location=a.npy shard=1/3 ! cudaupload ! z. "
        f"cudachunkfilesrc location=b.npy shard={shard} ! cudaupload ! z."
    )
    if shard == "1/3":
        assert np.load("out1.npy").tolist() == [6, 8, 10]
    else:
        assert "the same shard, length and dims" in error
        assert not os.path.exists("out1.npy")


def test_sinks_that_do_not_preroll_end_a_pipeline_that_noted_its_pause_late(host, in_folder):
    branch = "t. ! cudachunkreduce op=sum ! cudadownload ! cudachunkfilesink location={}"
    pipeline = Gst.parse_launch(
        f"appsrc name=src ! cudaupload ! tee name=t {branch.format('x')} {branch.format('y')}"
    )
    assert pipeline.set_state(Gst.State.PLAYING) == Gst.StateChangeReturn.SUCCESS
    states = Gst.State.READY, Gst.State.PAUSED, Gst.State.VOID_PENDING
    pipeline.post_message(Gst.Message.new_state_changed(pipeline, *states))
    pipeline.get_by_name("src").emit("push-buffer", Gst.Buffer.new_wrapped(bytes(4)))
    pipeline.get_by_name("src").emit("end-of-stream")
    end = pipeline.get_bus().timed_pop_filtered(20 * Gst.SECOND, Gst.MessageType.EOS)
    pipeline.set_state(Gst.State.NULL)
    assert end is not None
