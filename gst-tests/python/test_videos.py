"""gstcudachunk.videos, against FFmpeg."""

import functools
import http.server
import os
import shutil
import subprocess
import sys
import threading
from pathlib import Path

import gstcudachunk
import numpy as np
import pytest
from frames import each, rgb_of, values
from gi.repository import Gst
from pipelines import NO_WARNINGS, fails, launch, needs, warns
from test_infer import brightness

pytestmark = [
    pytest.mark.usefixtures("backend", "in_clips"),
    pytest.mark.skipif(shutil.which("ffmpeg") is None, reason="No FFmpeg"),
    NO_WARNINGS,
]

H264 = "-c:v libx264 -qp 1 -pix_fmt yuv420p -g 12 -bf 2 -b_strategy 0 -sc_threshold 0"
SOUND = "-f lavfi -i sine=duration={} -c:a aac"


def ramp(frames=60, rate=30, size="192x144", filters=""):
    """The gray of frame N is 3 * N."""
    picture = f"color=size={size}:rate={rate},format=yuv420p,geq=lum=16+3*N*219/255:cb=128:cr=128"
    return f"-f lavfi -i {picture},trim=end_frame={frames}{filters}"


RECIPES = {
    "plain.mp4": f"{ramp()} {H264} -movflags faststart",
    "plain.mkv": f"{ramp()} {H264}",
    "plain.ts": f"{ramp()} {H264}",
    "plain.h264": f"{ramp()} {H264}",
    "open.mp4": f"{ramp()} {H264} -x264-params open-gop=1",
    "ntsc.mov": f"{ramp(rate='30000/1001')} {SOUND.format(2)} {H264}",
    "uneven.mkv": f"{ramp(filters=',settb=1/1000,setpts=N*N+20*N')} -vsync vfr "
    f"-enc_time_base 1/1000 {H264}",
    "vp9.webm": f"{ramp()} -c:v libvpx-vp9 -lossless 1 -g 12",
    "deep.mp4": f"{ramp()} -c:v libx265 -pix_fmt yuv420p10le "
    "-x265-params qp=1:keyint=12:log-level=0",
    "jpeg.avi": f"{ramp()} -c:v mjpeg -q:v 1",
    "444.mp4": f"{ramp()} {H264} -pix_fmt yuv444p",
    "full.mp4": f"{ramp()} {H264} -pix_fmt yuvj420p",
    "full.ts": f"{ramp()} {H264} -pix_fmt yuvj420p -x264-params cqm=jvt:cqm4={','.join('7' * 16)}",
    "full-hevc.mp4": f"{ramp()} -c:v libx265 -pix_fmt yuvj420p "
    "-x265-params qp=1:keyint=12:log-level=0:temporal-layers=1",
    "raw.y4m": ramp(),
    "long-sound.mp4": f"{ramp()} {SOUND.format(6)} {H264}",
    "no-edits.mp4": f"{ramp()} {H264} -use_editlist 0",
    "late.mkv": f"{ramp()} {SOUND.format(2)} {H264} -output_ts_offset 0.3",
    "alpha.webm": f"{ramp()} -c:v libvpx-vp9 -lossless 1 -pix_fmt yuva420p",
    "mpeg2.vob": f"{ramp()} -c:v mpeg2video -bf 2 -q:v 1",
    "mpeg4.avi": f"{ramp()} -c:v mpeg4 -bf 2 -q:v 1",
    "moving.gif": f"{ramp(rate=25)} -pix_fmt gray",
    "short.mp4": f"{ramp(5, size='320x160')} {H264}",
    "tall.mkv": f"{ramp(9, size='144x256')} {H264}",
    "colours.mp4": f"-f lavfi -i testsrc2=size=192x144 -frames:v 3 {H264} -colorspace bt709 "
    "-color_primaries bt709 -color_trc bt709 -chroma_sample_location left",
    "turned.mp4": "-i colours.mp4 -c copy -metadata:s:v rotate=90",
    "cut.mp4": "-ss 0.5 -i plain.mp4 -c copy",
    "between.mp4": "-ss 0.48 -i plain.mp4 -c copy",
    "small.y4m": ramp(2, size="64x48"),
    "sound.m4a": SOUND.format(1),
}
RAMPS = list(RECIPES)[:22]
if Gst.ElementFactory.find("avdec_h264") is None:  # NVIDIA's plugin alone decodes the others.
    RAMPS = [name for name in RAMPS if not name.startswith(("444", "alpha", "mpeg", "moving"))]


def output_of(command):
    return subprocess.run(command.split(), check=True, capture_output=True).stdout


@pytest.fixture(scope="session")
def clips(tmp_path_factory):
    needs("uridecodebin", "h264parse")
    folder = tmp_path_factory.mktemp("clips")
    for name, recipe in RECIPES.items():
        subprocess.run(
            ["ffmpeg", *recipe.split(), name], cwd=folder, check=True, capture_output=True
        )
    return folder


@pytest.fixture
def in_clips(clips, monkeypatch):
    monkeypatch.chdir(clips)


@functools.cache
def probed(name):
    """Each frame's time in seconds, from the start of the file."""
    ask = f"ffprobe -v error -select_streams v -of default=nw=1:nk=1 {name} -show_entries"
    if name.endswith(("h264", "vob", "avi")):  # They do not give each frame a time.
        return np.arange(60) / 30
    times = np.array(output_of(f"{ask} frame=pts_time").split(), float)
    return times - times[0] if name.endswith("ts") else times


def read(paths, **options):
    """Rows of source, number, seconds and gray."""
    rows = [
        (source, number, time / 1e9, frame.mean())
        for batch in gstcudachunk.videos(paths, **{"size": 4, "batch": 7, "scale": 1, **options})
        for source, number, time, frame in zip(
            batch.sources, batch.numbers, batch.timestamps, values(batch), strict=True
        )
    ]
    return np.array(rows).reshape(-1, 4)


def assert_frames(rows, name, numbers):
    assert rows[:, 1].tolist() == list(numbers), name
    assert np.abs(rows[:, 2] - probed(name)[list(numbers)]).max() < 0.001, name
    assert np.abs(rows[:, 3] - 3 * np.array(numbers)).max() < 1.45, name


@pytest.mark.parametrize("readers", [1, 16])
def test_every_frame_of_every_format_has_its_number_and_its_time(readers):
    rows = read(RAMPS, readers=readers)
    for source, name in enumerate(RAMPS):
        assert_frames(rows[rows[:, 0] == source], name, range(60))


@pytest.mark.parametrize(("start", "stop"), [(0.4, 0.7), (0.99, None), (4 / 30, 1.2), (1.59, 99)])
def test_start_and_stop_keep_the_numbers(start, stop):
    rows = read(RAMPS, start=start, stop=stop, every=2, readers=3)
    for source, name in enumerate(RAMPS):
        times = probed(name) + 0.0009
        chosen = np.flatnonzero((times >= start) & (times < (stop or np.inf)))[::2]
        assert_frames(rows[rows[:, 0] == source], name, chosen)


@pytest.mark.parametrize("name", ["plain.mp4", "plain.mkv"])
def test_fps_takes_the_first_frame_after_each_tick(name):
    assert_frames(read(name, fps=7.5), name, range(0, 60, 4))
    assert_frames(read(name, fps=4, start=1), name, [30, 38, 45, 53])
    assert_frames(read(name, fps=100), name, range(60))
    with warns(f'{name}" is left out: it has no frame between'):
        assert len(read(name, start=50)) == 0


@pytest.mark.parametrize("name", ["cut.mp4", "between.mp4"])
@pytest.mark.parametrize("first", [0, 15])
def test_what_an_edit_list_hides_is_left_out(name, first):
    rows = read(name, start=first / 30, stop=1.4)
    assert rows[:, 1].tolist() == list(range(first, 42))
    assert np.abs(rows[:, 2] - probed(name)[first:42]).max() < 0.001
    assert np.abs(rows[:, 3] - 3 * np.arange(15 + first, 57)).max() < 1.45


def test_a_raw_file_leaves_nothing_to_the_next():
    batches = list(gstcudachunk.videos(["short.mp4", "small.y4m", "short.mp4"], 4, readers=1))
    assert [place.width for place in each(batches, "placements")] == [320] * 5 + [64] * 2 + [
        320
    ] * 5


def test_colours_and_orientation_belong_to_each_file():
    raw = np.frombuffer(output_of("ffmpeg -i colours.mp4 -frames:v 1 -f rawvideo -"), "u1")
    y, (u, v) = raw[: 192 * 144].reshape(144, 192), raw[192 * 144 :].reshape(2, 72, 96)
    paths = ["turned.mp4", "full.mp4", "colours.mp4"]
    turned, _, plain = gstcudachunk.videos(
        paths, every=99, readers=1, rotate="auto", layout="nhwc", scale=1
    )
    assert np.abs(values(plain)[0] - rgb_of(y, u, v)).max() < 0.001
    assert np.array_equal(values(turned)[0], np.rot90(values(plain)[0]))


@pytest.mark.parametrize(
    ("decoder", "names"),
    [("openh264dec", ["full.ts", "plain.ts"]), ("libde265dec", ["full-hevc.mp4"])],
)
def test_a_decoder_that_gives_no_tags_gets_the_streams(decoder, names, program, monkeypatch):
    needs(decoder, "avdec_h264")
    monkeypatch.setenv("GST_PLUGIN_FEATURE_RANK", f"{decoder}:MAX")
    call = f"videos({names}, 1, every=36, scale=1, readers=1, then='cudachunkdownload')"
    grays = program(
        f"import gstcudachunk, numpy\nfor batch in gstcudachunk.{call}: "
        "print(numpy.from_dlpack(batch).mean())"
    )
    assert np.abs(np.array(grays.split(), float) - [0, 108] * len(names)).max() < 1.45


def test_a_decoder_that_cannot_start_in_an_open_group_gets_the_whole_file(program, monkeypatch):
    needs("openh264dec")
    monkeypatch.setenv("GST_PLUGIN_FEATURE_RANK", "openh264dec:MAX,avdec_h264:NONE,nvh264dec:NONE")
    source = "import gstcudachunk\nprint(next(gstcudachunk.videos('open.mp4', start=1)).numbers)"
    assert program(source) == "(30,)\n"


def test_the_call_of_the_readme():
    batches = list(
        gstcudachunk.videos(
            ["short.mp4", Path("tall.mkv")], size=(64, 64), fit="pad", batch=4, type=np.float16
        )
    )
    assert [(batch.shape, batch.dtype) for batch in batches[-2:]] == [
        ((4, 3, 64, 64), "float16"),
        ((2, 3, 64, 64), "float16"),
    ]
    assert set(zip(each(batches, "sources"), each(batches, "placements"), strict=True)) == {
        (0, (0.2, 0.2, 0, 16, 320, 160)),
        (1, (0.25, 0.25, 14, 0, 144, 256)),
    }


def test_ordered_batches_are_repeatable_and_shards_deal_out_the_files():
    paths = ["short.mp4", "tall.mkv", "plain.mp4"] * 4
    rows = read(paths, ordered=True, readers=3)
    assert np.array_equal(read(paths, ordered=True, readers=3), rows)
    for k in range(5):
        assert sorted(read(paths, shard=(k, 5))[:, 0]) == sorted(
            n for n in rows[:, 0] if n % 5 == k
        )
    assert len(read(paths[:1], shard=(1, 2))) == len(read([])) == 0


def test_a_clip_never_spans_two_files():
    batches = list(
        gstcudachunk.videos(["short.mp4", "tall.mkv"], 4, clip=2, every=2, batch=2, readers=1)
    )
    assert [batch.shape for batch in batches] == [(2, 2, 3, 4, 4), (1, 2, 3, 4, 4)]
    assert each(batches, "sources") == [0, 1, 1]
    assert each(batches, "numbers") == [(0, 2), (0, 2), (4, 6)]


def test_any_name_and_a_uri(tmp_path, clips):
    needs("souphttpsrc")
    names = [tmp_path / 'a b "c" ! d=e%20\\.mp4', os.fsdecode(bytes(tmp_path) + b"/\xff\n.mp4")]
    for name in names:
        shutil.copy("short.mp4", name)
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=clips)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever).start()
        try:
            rows = read([*names, f"http://127.0.0.1:{server.server_port}/tall.mkv"])
        finally:
            server.shutdown()
    assert np.bincount(rows[:, 0].astype(int)).tolist() == [5, 5, 9]


def damaged(kind, folder):
    path = folder / kind
    whole = Path("plain.mkv" if "mkv" in kind else "plain.mp4").read_bytes()
    contents = {
        "empty.mp4": b"",
        "text.mp4": b"Not found\n" * 99,
        "half.mp4": whole[: len(whole) * 3 // 4],
        "half.mkv": whole[: len(whole) * 2 // 3],
        "headless.mp4": Path("open.mp4").read_bytes()[:2000],
        "codec.mkv": whole.replace(b"V_MPEG4/ISO/AVC", b"V_NO/SUCH/CODEC"),
        "sound.m4a": Path("sound.m4a").read_bytes(),
    }
    if kind in contents:
        path.write_bytes(contents[kind])
    return path


DAMAGE = {
    "absent.mp4": "not found",
    "empty.mp4": "no data",
    "text.mp4": "text",
    "half.mp4": "cut short|corrupt",
    "half.mkv": "cut short or damaged: its frames end at .* of 2 s",
    "headless.mp4": "no playable streams|moov",
    "codec.mkv": "no decoder or demuxer for video/x-unknown",
    "sound.m4a": "no video",
}


@pytest.mark.parametrize("kind", DAMAGE)
def test_a_bad_file_is_named_with_the_cause_or_skipped(kind, tmp_path):
    paths = ["short.mp4", damaged(kind, tmp_path), "tall.mkv"]
    text = f'{kind}" cannot be read. .*({DAMAGE[kind]})'
    with fails(text):
        read(paths)
    with warns(text):
        rows = read(paths, on_error="skip", readers=1)
    assert_frames(rows[rows[:, 0] == 0], "short.mp4", range(5))
    assert_frames(rows[rows[:, 0] == 2], "tall.mkv", range(9))


def test_a_failed_list_leaves_no_output_file(tmp_path):
    line = (
        'cudachunkvideosrc uris="short.mp4 absent.mp4" ! cudaupload ! cudachunkbatch size=4 ! '
        f"cudachunkdownload ! cudachunkfilesink location={tmp_path}/out.npy"
    )
    assert "absent.mp4" in launch(line)
    assert list(tmp_path.iterdir()) == []


def test_decoders_are_reused_and_leaving_the_loop_closes_the_files(program, monkeypatch):
    monkeypatch.setenv("GST_DEBUG", "cudachunk:4")
    monkeypatch.setenv("GST_DEBUG_FILE", "decoders.log")
    open_files = program(
        "import gstcudachunk, os\n"
        "def count(): return os.popen(f'ls -l /proc/{os.getpid()}/fd 2>&1').read().count('.mp4')\n"
        "most = 0\n"
        "for batch in gstcudachunk.videos(['short.mp4', 'colours.mp4'] * 999, 4, readers=2):\n"
        "    most = max(most, count())\n"
        "    if batch.sources[0] > 10: break\n"
        "print(most, count())"
    )
    assert open_files.split() in (["1", "0"], ["2", "0"])
    assert Path("decoders.log").read_text().count("Started the decoder") == 2


@pytest.mark.parametrize(
    ("options", "error", "text"),
    [
        ({"colour": 1}, TypeError, "colour"),
        ({"on_error": "ignore"}, ValueError, "raise"),
        ({"fit": "fill ! x"}, gstcudachunk.Error, "fit"),
        ({"every": 2, "fps": 1}, gstcudachunk.PipelineError, "not both"),
        ({"start": 2, "stop": 1}, gstcudachunk.PipelineError, "after start"),
        ({"stop": -1}, ValueError, "counts from the start"),
        ({"shard": (2, 2)}, gstcudachunk.PipelineError, "shard"),
        ({"every": 0}, gstcudachunk.PipelineError, "every"),
    ],
)
def test_bad_arguments_are_named(options, error, text):
    with pytest.raises(error, match=text):
        read("short.mp4", **options)


@pytest.mark.parametrize("decoder", ["decodebin", "qtdemux ! h264parse ! openh264dec ! videoscale"])
@pytest.mark.parametrize("properties", ["", "type=uint8", "size=8 type=uint8"])
def test_a_decoder_feeds_cudachunktensor_its_yuv(decoder, properties):
    needs("openh264dec")
    line = f"filesrc location=short.mp4 ! {decoder} ! cudaupload ! cudachunktensor {properties}"
    assert each(gstcudachunk.pull(line), "numbers")[:4] == [0, 1, 2, 3]


def test_the_line_of_the_readme_classifies_each_frame(clips, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(clips / "plain.mp4", "clip.mp4")
    brightness()
    os.rename("m.onnx", "resnet50.onnx")
    readme = (Path(__file__).parents[2] / "README.md").read_text()
    line = readme[readme.index("filesrc location=clip.mp4") :].partition("```")[0]
    path = f"{os.path.dirname(sys.executable)}:{os.environ['PATH']}"
    monkeypatch.setenv("PATH", path)
    output_of(f"gst-launch-1.0 {line}")
    # Of normalised grays, blue is the greatest.
    assert np.load("classes.npy").tolist() == [2] * 60
