"""cudachunkfilesink behind converters and muxers, and when a recording is ended by hand."""

import os
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest
from gi.repository import Gst
from pipelines import PATIENCE, eventually, joined, launch, needs, pictures

pytestmark = pytest.mark.usefixtures("host", "in_folder")

ITEMS = np.arange(12, dtype="f4").reshape(3, 4)
UNEVEN = ITEMS.tobytes() + b"rest!"
SINK = "cudachunkfilesink location=out.npy"


@pytest.mark.parametrize("writer_ends_first", [False, True])
@pytest.mark.parametrize(
    "chain", ["cudaupload dims=4 ! cudadownload", "tensor/strided,type=float32,dims=<0,4>"]
)
def test_ctrl_c_publishes_the_whole_items(chain, writer_ends_first):
    line = f"gst-launch-1.0 -e fdsrc ! identity dump=true ! {chain} ! {SINK}"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen(["stdbuf", "-oL", *line.split()], **pipes) as child:
        child.stdin.write(UNEVEN)
        child.stdin.flush()
        awaited = {b"rest!", b"New clock"}
        while awaited and (text := child.stdout.readline()):
            awaited = {word for word in awaited if word not in text}
        if writer_ends_first:
            child.stdin.close()
        child.send_signal(signal.SIGINT)
        output = child.stdout.read().decode()
    assert child.returncode == 0, output
    assert "WARNING" in output
    assert "5 stray bytes" in output
    assert np.array_equal(np.load("out.npy"), ITEMS)


def test_the_end_of_a_pipe_within_an_item_is_still_an_error():
    line = f"gst-launch-1.0 -e fdsrc ! cudaupload dims=4 ! cudadownload ! {SINK}"
    ended = subprocess.run(line.split(), input=UNEVEN, capture_output=True, timeout=PATIENCE)
    assert ended.returncode != 0
    assert b"5 stray bytes" in ended.stderr
    assert not os.path.exists("out.npy")


def test_an_applications_eos_ends_a_zip_with_what_the_inputs_share():
    pipeline = Gst.parse_launch(
        f"cudachunkzip name=z expr=a+b ! cudadownload name=down ! {SINK} "
        "appsrc name=a ! cudaupload name=up dims=4 ! z. appsrc name=b ! cudaupload dims=4 ! z."
    )
    pipeline.set_state(Gst.State.PLAYING)
    for name, data in [
        ("a", ITEMS[:2].tobytes()),
        ("a", ITEMS[2].tobytes()),
        ("b", ITEMS[:2].tobytes()),
    ]:
        pipeline.get_by_name(name).emit("push-buffer", Gst.Buffer.new_wrapped(data))
    assert eventually(lambda: pipeline.get_by_name("up").props.stats.get_value("bytes") == 48)
    assert eventually(lambda: pipeline.get_by_name("b").props.current_level_bytes == 0)
    pipeline.send_event(Gst.Event.new_eos())
    kinds = Gst.MessageType.EOS | Gst.MessageType.ERROR | Gst.MessageType.WARNING
    seen = [pipeline.get_bus().timed_pop_filtered(PATIENCE * Gst.SECOND, kinds) for _ in range(2)]
    pipeline.set_state(Gst.State.NULL)
    assert [message.type for message in seen] == [Gst.MessageType.WARNING, Gst.MessageType.EOS]
    assert np.array_equal(np.load("out.npy"), 2 * ITEMS[:2])


@pytest.mark.parametrize("between", ["identity", "cudaupload ! cudadownload"])
def test_converters_pick_what_an_array_can_hold(between):
    assert not launch(f"{pictures(2, 'I420')} ! videoconvert ! {between} ! {SINK}")
    assert sorted(np.load("out.npy").shape) == [2, 3, 21, 37]
    source = (
        "audiotestsrc num-buffers=1 ! audio/x-raw,format=S24LE,channels=2,layout=non-interleaved"
    )
    assert not launch(f"{source} ! audioconvert ! {between} ! {SINK}")
    assert np.load("out.npy").shape == (1024, 2)
    assert "videoconvert" in launch(f"{pictures(2, 'I420')} ! {between} ! {SINK}")


@pytest.mark.parametrize(
    ("source", "muxer"),
    [
        ("audiotestsrc", "flacenc"),
        ("audiotestsrc", "wavenc"),
        ("videotestsrc ! jpegenc", "qtmux"),
        ("videotestsrc ! jpegenc", "qtmux reserved-max-duration=9000000000"),
        ("audiotestsrc ! opusenc", "mp4mux"),
        ("videotestsrc ! jpegenc", "matroskamux"),
    ],
)
def test_muxers_finish_their_headers_as_with_filesink(source, muxer):
    needs(source.split()[-1], muxer.split()[0], "decodebin")
    found = []
    for sink in ("filesink", "cudachunkfilesink"):
        first, _, rest = source.partition(" ")
        assert not launch(f"{first} num-buffers=30 {rest} ! {muxer} ! {sink} location=out")
        player = Gst.parse_launch("filesrc location=out ! decodebin ! fakesink")
        player.set_state(Gst.State.PAUSED)
        player.get_state(PATIENCE * Gst.SECOND)
        found.append((player.query_duration(Gst.Format.TIME)[1], os.path.getsize("out")))
        player.set_state(Gst.State.NULL)
    assert found[1] == found[0]
    assert found[1][0] > 0


def test_a_result_that_cannot_get_its_name_is_kept():
    pipeline = Gst.parse_launch(f"{pictures(2)} ! {SINK}")
    pipeline.set_state(Gst.State.PAUSED)
    pipeline.get_state(PATIENCE * Gst.SECOND)
    pad = pipeline.children[0].sinkpads[0]

    def obstruct(_, info):
        if info.get_event().type == Gst.EventType.EOS:
            os.mkdir("out.npy")
        return Gst.PadProbeReturn.OK

    pad.add_probe(Gst.PadProbeType.EVENT_DOWNSTREAM, obstruct)
    pipeline.set_state(Gst.State.PLAYING)
    error = pipeline.get_bus().timed_pop_filtered(PATIENCE * Gst.SECOND, Gst.MessageType.ERROR)
    pipeline.set_state(Gst.State.NULL)
    kept = error.parse_error()[0].message.split('"')[-2]
    assert np.array_equal(np.concatenate(np.load(kept)), joined(pictures(2)))


def test_a_mounted_file_is_refused_at_the_start():
    Path("out.npy").write_text("earlier")
    mount = ["unshare", "-rm", "sh", "-c", 'mount --bind out.npy out.npy && "$@"', "sh"]
    if subprocess.run([*mount, "true"], capture_output=True).returncode != 0:
        pytest.skip("No mounts of our own")
    line = f"gst-launch-1.0 {pictures(1)} ! {SINK}".split()
    ended = subprocess.run(mount + line, capture_output=True, text=True, timeout=PATIENCE)
    assert "is a mount point" in ended.stderr or "is kept as" in ended.stderr
    assert Path("out.npy").read_text() == "earlier"
