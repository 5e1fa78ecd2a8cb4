"""Audio, video and batches have the axes of their .npy files, and images leave as video."""

import gstcudachunk
import numpy as np
import pytest
from gi.repository import Gst
from pipelines import NO_WARNINGS, PATIENCE, fails, joined, launch, needs, noise, pictures, saved
from scipy import ndimage

pytestmark = [pytest.mark.usefixtures("backend", "in_folder"), NO_WARNINGS]

CHAINS = [
    "cudachunkmap expr=x[-1]+2*x[2,-1]+index(0) edge=reflect type=float32",
    "cudachunkmap expr=median(x[0,1],x[0,-1],x[1])",
    "cudachunkview index=1::2,::-1",
    "cudachunkview index=3:9",
    "cudachunkview reshape=-1",
    "cudachunkview index=:8 reshape=4",
    "cudachunkreduce axes=0 items=3",
    "cudachunkreduce op=argmax axes=-1",
    "cudachunkreduce op=median axes=0,1",
    "cudachunkfft axes=-1",
]


def samples_of(line):
    pipeline = Gst.parse_launch(f"{line} ! appsink name=sink sync=false")
    pipeline.set_state(Gst.State.PLAYING)
    sink = pipeline.get_by_name("sink")
    samples = list(iter(lambda: sink.emit("try-pull-sample", PATIENCE * Gst.SECOND), None))
    pipeline.set_state(Gst.State.NULL)
    return samples


def as_file(x, chain):
    np.save("in", x)
    return saved(f"cudachunkfilesrc location=in.npy ! cudaupload ! {chain}")


@pytest.mark.parametrize(
    "source",
    [
        f"{pictures(11, 'RGB')} ! cudaupload",
        f"{pictures(11, 'GRAY16_BE', 8, 5)} ! cudaupload",
        f"{pictures(11, 'GBR', 7, 4)} ! cudaupload",
        f"{pictures(11, 'RGB', 6, 5)} ! cudaupload ! cudachunktensor batch=4",
        f"{pictures(11, 'GRAY8', 6, 4)} ! cudaupload ! cudachunktensor batch=1 layout=nhwc",
        f"{pictures(11, 'RGB', 6, 5)} ! cudaupload ! cudachunktensor batch=16 ! cudachunkscale",
    ],
    ids=["padded", "big-endian", "planar", "batches", "batches of one", "one short batch"],
)
def test_frames_give_what_their_array_gives(source):
    x = saved(source)
    for chain in [*CHAINS, "cudachunkconvolve sigma=" + ",".join("1021"[: x.ndim])]:
        assert np.array_equal(saved(f"{source} ! {chain}"), as_file(x, chain)), chain


@pytest.mark.parametrize(
    "caps", ["format=S16LE", "format=F32LE,layout=non-interleaved", "format=S24BE"]
)
def test_audio_gives_what_its_array_gives(caps):
    x = noise((300, 3), "i2")
    x.tofile("in")
    source = (
        "filesrc location=in blocksize=120 ! rawaudioparse pcm-format=s16le num-channels=3 "
        f"sample-rate=1000 ! audioconvert ! audio/x-raw,{caps} ! cudaupload max-delay=0"
    )
    floats = "cudachunkmap expr=x type=float32 ! cudachunkview reshape=-1"
    x = saved(f"{source} ! {floats}").astype("f4" if "F32" in caps else "i4")
    for chain in CHAINS:
        chain += f" ! {floats}" if "fft" not in chain else ""
        assert np.array_equal(saved(f"{source} ! {chain}"), as_file(x, chain)), chain


def test_mono_audio_has_only_time_and_stays_audio():
    source = (
        "audiotestsrc num-buffers=3 ! audio/x-raw,format=S16LE,channels=1,rate=8000 ! cudaupload"
    )
    x = saved(source)
    assert np.array_equal(saved(f"{source} ! cudachunkmap expr=index(-1)"), np.arange(len(x)))
    smooth = saved(f"{source} ! cudachunkconvolve sigma=2")
    np.testing.assert_allclose(smooth, ndimage.gaussian_filter(x / 32768, 2), atol=1e-6)
    sample = samples_of(f"{source} ! cudachunkview index=1200::4 ! cudadownload")[0]
    assert "rate=(int)2000" in sample.get_caps().to_string()
    assert sample.get_buffer().pts == 150 * Gst.MSECOND


@pytest.mark.parametrize(("pixels", "sigmas"), [("RGB", (0, 2, 2, 0)), ("Y444", (0, 0, 2, 2))])
def test_one_sigma_blurs_only_the_rows_and_columns_of_video(pixels, sigmas):
    source = f"{pictures(3, pixels)} ! cudaupload"
    expected = ndimage.gaussian_filter(saved(source) * 1.0, sigmas)
    np.testing.assert_allclose(saved(f"{source} ! cudachunkconvolve sigma=2"), expected, atol=1e-3)


def test_neighbours_leave_alpha_alone_and_know_their_component():
    x = noise((4, 5, 6, 4), "u1")
    x.tofile("in")
    source = "cudachunkfilesrc location=in ! video/x-raw,format=ABGR,width=6,height=5 ! cudaupload"
    result = saved(f"{source} ! cudachunkmap expr=x[1]/2+ch edge=nearest")
    assert np.array_equal(result[..., 0], x[..., 0])
    assert np.array_equal(result[..., 1:], np.rint(x[[1, 2, 3, 3], ..., 1:] / 2 + [2, 1, 0]))


def test_a_cropped_and_turned_video_stays_video_with_its_times():
    chain = "cudachunkmap expr=x[1] ! cudachunkview index=1::3,2:12,:30 transpose=2,1,3"
    samples = samples_of(f"{pictures(9, 'BGR')} ! cudaupload ! {chain} ! cudadownload")
    wanted = Gst.Caps.from_string("video/x-raw,format=BGR,width=10,height=30,framerate=25/3")
    assert samples[0].get_caps().is_subset(wanted)
    assert [sample.get_buffer().pts // Gst.MSECOND for sample in samples] == [40, 160, 280]


def test_batches_stay_batches_with_their_frames_times():
    source = f"{pictures(10)} ! cudaupload ! cudachunktensor batch=4"
    batches = list(gstcudachunk.pull(f"{source} ! cudachunkmap expr=x[1]-x[-1] ! cudadownload"))
    assert [batch.shape[0] for batch in batches] == [4, 4, 2]
    times = [time // Gst.MSECOND for batch in batches for time in batch.timestamps]
    assert times == list(range(0, 400, 40))


def test_a_batch_is_one_item_only_without_axes():
    source = f"{pictures(8)} ! cudaupload ! cudachunktensor batch=4"
    x = saved(source)
    assert np.array_equal(saved(f"{source} ! cudachunkreduce op=max")[0], np.maximum(x[:4], x[4:]))
    assert np.array_equal(saved(f"{source} ! cudachunkreduce op=max axes=0")[0], x.max(0))


@pytest.mark.parametrize("batching", ["identity", "cudachunktensor batch=4"])
def test_one_value_scales_each_frame(batching):
    source = f"{pictures(10)} ! cudaupload ! {batching}"
    x = saved(source)
    result = saved(
        f"{source} ! tee name=t ! z.sink_0 t. ! cudachunkreduce op=max axes=1,2,3 ! z.sink_1 "
        "cudachunkzip name=z expr=a/b-a[-1] edge=nearest type=float32"
    )
    peaks = x.max((1, 2, 3), keepdims=True).astype("f4")
    assert np.array_equal(result, x / peaks - x[[0, *range(9)]])


def test_batches_of_different_sizes_pair_by_frame():
    source = f"{pictures(10)} ! cudaupload"
    result = saved(
        f"{source} ! tee name=t ! cudachunktensor batch=4 ! z.sink_0 "
        "t. ! cudachunktensor batch=3 ! z.sink_1 cudachunkzip name=z expr=a+b"
    )
    assert np.array_equal(result, 2 * saved(f"{source} ! cudachunktensor"))


def test_subsampled_video_has_no_axes():
    with fails("subsampled"):
        joined(f"{pictures(1, 'I420')} ! cudaupload ! cudachunkmap expr=index(1) ! cudadownload")


def test_a_converter_picks_a_format_with_axes():
    line = f"{pictures(2, 'I420')} ! videoconvert ! cudaupload ! cudachunkmap expr=x[-1]"
    result = saved(line)
    assert not result[0].any()
    assert result[1].any()


@pytest.mark.parametrize("kind", ["u1", "u2"])
@pytest.mark.parametrize("shape", [(5, 7), (6, 8), (5, 7, 3), (5, 7, 4), (5, 7, 1)])
def test_images_leave_as_video(kind, shape):
    x = np.random.default_rng(1).integers(0, np.iinfo(kind).max, (5, *shape), kind)
    np.save("in", x)
    line = (
        f"cudachunkfilesrc location=in.npy ! cudaupload chunk-size={2 * x[0].nbytes} ! cudadownload"
    )
    assert not launch(f"{line} ! video/x-raw ! cudachunkfilesink location=out.npy")
    result = np.load("out.npy")
    if kind == "u2" and shape[-1] == 3:
        assert (result[..., 3] == 65535).all()
        result = result[..., :3]
    assert np.array_equal(result, x.reshape(result.shape))
    samples = samples_of(f"{line} ! videoconvert ! video/x-raw,format=I420,framerate=10/1")
    assert [sample.get_buffer().pts // Gst.MSECOND for sample in samples] == [0, 100, 200, 300, 400]
    assert samples[0].get_segment().format == Gst.Format.TIME


@pytest.mark.parametrize(("kind", "shape"), [("u1", (5, 7)), ("u2", (5, 7)), ("u1", (5, 7, 3))])
def test_pngenc_follows_directly(kind, shape):
    needs("pngenc", "multifilesink")
    image = pytest.importorskip("PIL.Image")
    x = np.random.default_rng(1).integers(0, np.iinfo(kind).max, (3, *shape), kind)
    np.save("in", x)
    assert not launch(
        "cudachunkfilesrc location=in.npy ! cudaupload ! cudadownload ! pngenc ! "
        "multifilesink location=%d.png"
    )
    assert np.array_equal([np.array(image.open(f"{n}.png")) for n in range(3)], x)


def test_batches_leave_as_their_frames():
    source = f"{pictures(5)} ! cudaupload"
    batches = "cudachunktensor batch=2 layout=nhwc type=uint8"
    assert not launch(
        f"{source} ! {batches} ! cudadownload ! video/x-raw ! cudachunkfilesink location=out.npy"
    )
    assert np.array_equal(np.load("out.npy"), saved(source))


@pytest.mark.parametrize("chain", ["identity", "cudachunkconvolve sigma=1"])
def test_other_tensors_are_told_how_to_become_video(chain):
    np.save("in", noise((2, 5, 7)))
    error = launch(
        f"cudachunkfilesrc location=in.npy ! cudaupload ! {chain} ! cudadownload ! "
        "videoconvert ! fakesink"
    )
    assert "uint8 or uint16" in error
