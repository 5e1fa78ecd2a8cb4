"""cudachunktensor's sizes, colours and orientations, against Pillow, OpenCV and NumPy."""

import ctypes

import gstcudachunk
import numpy as np
import pytest
from frames import each, levels, random_frames, raw_source, rgb_of, sample_of, values
from gi.repository import Gst
from gstcudachunk._pygobject import address
from PIL import Image
from pipelines import NO_WARNINGS, PATIENCE, fails, needs, pictures, playing

pytestmark = [pytest.mark.usefixtures("backend", "in_folder"), NO_WARNINGS]

PILLOW = {"antialias": Image.BILINEAR, "bicubic": Image.BICUBIC, "nearest": Image.NEAREST}
SIZES = [(13, 9, 40, 31), (211, 157, 17, 35), (64, 48, 32, 24), (300, 200, 1, 1), (1, 1, 18, 3)]


def resized(frame, width, height, name="antialias"):
    """In float32, which Pillow neither rounds nor clips."""
    planes = [Image.fromarray(plane.astype("f4")) for plane in frame.transpose(2, 0, 1)]
    return np.stack([plane.resize((width, height), PILLOW[name]) for plane in planes], -1)


def first(line):
    return next(iter(list(gstcudachunk.pull(line))))


@pytest.mark.parametrize("name", ["antialias", "bicubic", "bilinear"])
@pytest.mark.parametrize(("width", "height", "to_width", "to_height"), SIZES)
def test_a_stretched_frame_is_within_a_level_of_its_library(
    name, width, height, to_width, to_height
):
    frames = random_frames(2, height, width)
    frames[1] = np.where(frames[1] > 127, 255, 0)  # A cubic overshoots at these edges.
    size = (to_width, to_height)
    if name == "bilinear":
        cv2 = pytest.importorskip("cv2")
        expected = np.stack([cv2.resize(frame, size) for frame in frames])
    else:
        expected = np.stack([Image.fromarray(frame).resize(size, PILLOW[name]) for frame in frames])
    result = levels(raw_source("in", frames), f"size={to_width}x{to_height} filter={name}")
    assert result.shape == expected.shape
    assert np.abs(result - expected).max() <= 1


def test_bicubic_stays_within_a_level_over_a_million_samples():
    frames = random_frames(1, 400, 500)
    expected = np.asarray(Image.fromarray(frames[0]).resize((701, 523), Image.BICUBIC))
    result = levels(raw_source("in", frames), "size=701x523 filter=bicubic")
    assert np.abs(result - expected).max() <= 1


def test_large_frames_keep_the_precision_of_float32():
    frames = random_frames(1, 8, 7680)
    result = levels(raw_source("in", frames), "size=5001x5")
    assert np.abs(result - resized(frames[0], 5001, 5)).max() < 0.001


def test_nearest_takes_the_pixel_under_each_centre():
    frames = random_frames(1, 23, 37)
    rows, columns = ((2 * np.arange(to) + 1) * n // (2 * to) for to, n in ((50, 23), (10, 37)))
    result = levels(raw_source("in", frames), "size=10x50 filter=nearest order=bgr")
    assert np.array_equal(result, frames[:, rows][:, :, columns, ::-1])


@pytest.mark.parametrize(
    ("width", "height", "scaled", "left", "top"),
    [(192, 108, (56, 32), 14, 2), (50, 75, (32, 48), 2, 10), (53, 32, (53, 32), 12, 2)],
)
def test_crop_is_torchvisions_resize_and_centre_crop(width, height, scaled, left, top):
    frames = random_frames(1, height, width)
    batch = first(
        f"{raw_source('in', frames)} ! cudaupload ! "
        "cudachunktensor size=28 fit=crop crop=0.875 layout=nhwc scale=1"
    )
    expected = resized(frames[0], *scaled)[top : top + 28, left : left + 28]
    assert np.abs(values(batch) - expected).max() < 0.001
    assert batch.placements == (
        (scaled[0] / width, scaled[1] / height, -left, -top, width, height),
    )


@pytest.mark.parametrize(
    ("width", "height", "aspect", "scaled", "left", "top"),
    [
        (90, 31, "1/1", (70, 24), 0, 18),
        (20, 90, "1/1", (14, 61), 28, 0),
        (36, 36, "2/1", (70, 35), 0, 13),
    ],
)
def test_pad_centres_the_frame_as_it_is_shown(width, height, aspect, scaled, left, top):
    frames = random_frames(1, height, width)
    source = raw_source("in", frames, fields=f"pixel-aspect-ratio={aspect}")
    batch = first(f"{source} ! cudaupload ! cudachunktensor size=70x61 fit=pad mean=0.5 std=2")
    expected = np.full((61, 70, 3), 114.0)
    expected[top : top + scaled[1], left : left + scaled[0]] = resized(frames[0], *scaled)
    assert np.abs(values(batch)[0].transpose(1, 2, 0) - (expected / 255 - 0.5) / 2).max() < 1e-5
    (placement,) = batch.placements
    assert placement.to_frame(left, top) == (0, 0)
    assert placement.to_frame(left + scaled[0], top + scaled[1]) == pytest.approx((width, height))


TURNS = {
    "rotate-0": lambda x: x,
    "rotate-90": lambda x: np.rot90(x, -1),
    "rotate-180": lambda x: np.rot90(x, 2),
    "rotate-270": np.rot90,
    "flip-rotate-0": np.fliplr,
    "flip-rotate-180": np.flipud,
    "flip-rotate-90": lambda x: np.rot90(np.fliplr(x), -1),
    "flip-rotate-270": lambda x: np.rot90(np.fliplr(x)),
}


@pytest.mark.parametrize("tag", TURNS)
def test_orientation_tags_are_followed_with_a_size_or_if_asked(tag):
    needs("taginject")
    frames = random_frames(1, 22, 45)
    source = f'{raw_source("in", frames)} ! taginject tags="image-orientation={tag}"'
    upright = TURNS[tag](frames[0])
    assert np.array_equal(levels(source), frames)
    assert np.array_equal(levels(source, "rotate=auto")[0], upright)
    assert np.array_equal(levels(source, "size=45x22 rotate=none"), frames)
    fitted = "size=30x19 fit=pad filter=bicubic"
    assert np.array_equal(levels(source, fitted), levels(raw_source("up", upright[None]), fitted))


def planes_and_bytes(pixels, width, height):
    """Random Y, U and V, and the frame that holds them, with rows of a multiple of four bytes."""
    bits = 8 if "_" not in pixels else 10 if "10" in pixels else 12
    across = 4 if pixels == "Y41B" else 1 if "444" in pixels else 2
    down = 2 if pixels[:4] in ("NV12", "NV21", "I420", "YV12", "P010", "P012") else 1
    rng = np.random.default_rng(2)
    chroma = (-(-height // down), -(-width // across))
    y, u, v = (rng.integers(0, 2**bits, shape) for shape in ((height, width), chroma, chroma))
    paired = np.stack([v, u] if pixels == "NV21" else [u, v], -1).reshape(len(u), -1)
    if pixels in ("YUY2", "UYVY"):
        planes = [
            np.stack([y, paired] if pixels == "YUY2" else [paired, y], -1).reshape(height, -1)
        ]
    elif pixels[0] in "NP":
        planes = [plane << (16 - bits if bits > 8 else 0) for plane in (y, paired)]
    else:
        planes = [y, v, u] if pixels == "YV12" else [y, u, v]
    stored = "u1" if bits == 8 else ">u2" if pixels.endswith("BE") else "<u2"
    return (
        (y, u, v),
        bits,
        np.concatenate([plane.astype(stored).view("u1").ravel() for plane in planes]),
    )


def yuv_levels(pixels, fields, properties="", width=32, height=10):
    planes, bits, data = planes_and_bytes(pixels, width, height)
    caps = f"video/x-raw,format={pixels},width={width},height={height}{fields}"
    with playing(f"cudaupload ! cudachunktensor layout=nhwc scale=1 {properties}") as through:
        return planes, bits, values(through(sample_of(data, caps)))[0]


@pytest.mark.parametrize(
    "pixels",
    "NV12 NV21 NV16 I420 YV12 Y42B Y41B Y444 YUY2 UYVY P010_10LE P012_LE I420_10LE I420_10BE "
    "I422_12LE Y444_10LE".split(),
)
def test_yuv_is_converted_before_it_is_resized(pixels):
    fields = ",colorimetry=bt709,chroma-site=mpeg2"
    planes, bits, result = yuv_levels(pixels, fields)
    expected = rgb_of(*planes, bits=bits)
    assert np.abs(result - expected).max() < 0.001
    assert (
        np.abs(yuv_levels(pixels, fields, "size=11x7")[2] - resized(expected, 11, 7)).max() < 0.001
    )


@pytest.mark.parametrize(
    ("fields", "height", "meaning"),
    [
        (",colorimetry=bt601,chroma-site=jpeg", 10, {"matrix": "bt601", "cosited": (False, False)}),
        (
            ",colorimetry=bt2020,chroma-site=cosited",
            10,
            {"matrix": "bt2020", "cosited": (True, True)},
        ),
        (",colorimetry=1:3:0:0,chroma-site=mpeg2", 10, {"full": True}),
        (",colorimetry=1:0:0:0,chroma-site=mpeg2", 10, {"full": True, "matrix": "bt601"}),
        ("", 576, {"matrix": "bt601", "cosited": (False, False)}),
        ("", 578, {}),
    ],
)
@pytest.mark.parametrize("pixels", ["NV12", "P010_10LE"])
def test_the_caps_give_the_matrix_the_range_and_the_siting(pixels, fields, height, meaning):
    planes, bits, result = yuv_levels(pixels, fields, height=height)
    assert np.abs(result - rgb_of(*planes, bits=bits, **meaning)).max() < 0.001


def test_odd_sizes_of_subsampled_frames():
    rng = np.random.default_rng(3)
    y, pairs = rng.integers(0, 256, (8, 12), "u1"), rng.integers(0, 256, (4, 6, 2), "u1")
    caps = "video/x-raw,format=NV12,width=11,height=7,colorimetry=bt709,chroma-site=mpeg2"
    with playing("cudaupload ! cudachunktensor layout=nhwc scale=1") as through:
        result = values(through(sample_of(np.concatenate([y.ravel(), pairs.ravel()]), caps)))
    assert np.abs(result - rgb_of(y[:7, :11], pairs[..., 0], pairs[..., 1])).max() < 0.001


def add_crop(sample, *rectangle, stored=None):
    """PyGObject cannot fill these metas."""
    video, core = ctypes.CDLL("libgstvideo-1.0.so.0"), ctypes.CDLL("libgstreamer-1.0.so.0")
    buffer = Gst.Buffer.new_wrapped(
        sample.get_buffer().extract_dup(0, sample.get_buffer().get_size())
    )
    at = ctypes.c_void_p(address(buffer))
    if stored:
        video.gst_buffer_add_video_meta(
            at, 0, video.gst_video_format_from_string(stored[0]), *stored[1:]
        )
    video.gst_video_crop_meta_get_info.restype = core.gst_buffer_add_meta.restype = ctypes.c_void_p
    meta = core.gst_buffer_add_meta(at, ctypes.c_void_p(video.gst_video_crop_meta_get_info()), None)
    (ctypes.c_uint * 4).from_address(meta + 2 * ctypes.sizeof(ctypes.c_void_p))[:] = rectangle
    return Gst.Sample.new(buffer, sample.get_caps(), None, None)


def test_a_crop_meta_names_the_part_that_is_seen():
    frame = random_frames(1, 20, 32)[0]
    sample = sample_of(frame, "video/x-raw,format=RGB,width=32,height=20")
    with playing("cudaupload ! cudachunktensor size=9x9 layout=nhwc scale=1") as through:
        batch = through(add_crop(sample, 3, 5, 21, 12))
        assert np.abs(values(batch) - resized(frame[5:17, 3:24], 9, 9)).max() < 0.001
        assert batch.placements[0][-2:] == (21, 12)
    pipeline = Gst.parse_launch("appsrc name=src ! cudaupload ! cudachunktensor ! fakesink")
    pipeline.set_state(Gst.State.PLAYING)
    pipeline.get_by_name("src").emit("push-sample", add_crop(sample, 3, 5, 30, 12))
    error = pipeline.get_bus().timed_pop_filtered(PATIENCE * Gst.SECOND, Gst.MessageType.ERROR)
    pipeline.set_state(Gst.State.NULL)
    assert "crop meta of 30x12 at 3,5 is no part" in error.parse_error()[0].message


def test_the_caps_may_have_the_size_of_the_crop_meta():
    planes, _, data = planes_and_bytes("NV12", 32, 10)
    caps = "video/x-raw,format=NV12,width=12,height=4,colorimetry=bt709,chroma-site=mpeg2"
    with playing("cudaupload ! cudachunktensor layout=nhwc scale=1") as through:
        batch = through(add_crop(sample_of(data, caps), 6, 2, 12, 4, stored=(b"NV12", 32, 10)))
    y, u, v = planes
    assert np.abs(values(batch) - rgb_of(y[2:6, 6:18], u[1:3, 3:9], v[1:3, 3:9])).max() < 0.001


def test_another_frame_size_or_format_does_not_end_a_batch():
    pipeline = Gst.parse_launch(
        "appsrc name=src ! cudaupload ! cudachunktensor size=4x4 batch=3 type=uint8 ! "
        "cudachunkreduce op=max axes=1,2,3 ! appsink name=sink sync=false"
    )
    pipeline.set_state(Gst.State.PLAYING)
    for n, (pixels, width, height) in enumerate([("RGB", 8, 8), ("RGB", 16, 4), ("BGR", 4, 2)]):
        caps = f"video/x-raw,format={pixels},width={width},height={height}"
        frame = np.full((height, width, 3), n + 1, "u1")
        pipeline.get_by_name("src").emit("push-sample", sample_of(frame, caps, pts=10 * n))
    pipeline.get_by_name("src").emit("end-of-stream")
    batch = gstcudachunk.from_sample(pipeline.get_by_name("sink").emit("pull-sample"))
    pipeline.set_state(Gst.State.NULL)
    assert values(batch).tolist() == [1, 2, 3]
    assert (batch.sources, batch.numbers, batch.timestamps) == ((0, 0, 0), (0, 1, 2), (0, 10, 20))
    assert [placement.scale_x for placement in each([batch], "placements")] == [0.5, 0.25, 1]


@pytest.mark.parametrize(
    ("properties", "text"),
    [
        ("size=0x4", "not a width and a height"),
        ("size=224x224x3", "not a width and a height"),
        ("size=99999", "from 1 to 32768"),
        ("fit=pad", "needs a size"),
        ("size=8 crop=0.5", "without fit=crop"),
        ("size=8 fit=crop crop=1.5", "0.001 to 1"),
        ("size=8 fit=pad fill=256", "0 to 255"),
        ("size=32768 batch=65536", "beyond the limit"),
    ],
)
def test_bad_settings_are_named(properties, text):
    with fails(text):
        levels(pictures(1), properties)
