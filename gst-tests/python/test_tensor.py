"""cudachunktensor against NumPy."""

import subprocess

import gstcudachunk
import numpy as np
import pytest
from pipelines import NO_WARNINGS, PATIENCE, arrays, fails, joined, launch, needs, pictures, warns

pytestmark = pytest.mark.usefixtures("backend")


@pytest.fixture
def clip(tmp_path):
    """Random RGBA frames, and a function that gives the start of a line with them in any format."""
    frames = np.random.default_rng(1).integers(0, 256, (5, 9, 13, 4), dtype="u1")
    frames.tofile(tmp_path / "clip")
    source = f"filesrc location={tmp_path}/clip ! rawvideoparse format=rgba width=13 height=9"
    return frames, lambda pixels: f"{source} ! videoconvert ! video/x-raw,format={pixels}"


def tensors(source, properties):
    return np.concatenate(
        arrays(f"{source} ! cudaupload ! cudachunktensor {properties} ! cudadownload")
    )


@pytest.mark.parametrize(
    "pixels", "RGB BGR RGBx xBGR RGBP BGRP GBR RGBA BGRA ARGB ABGR GBRA".split()
)
def test_channels_are_in_rgb_order_whatever_the_format(clip, pixels):
    frames, source = clip
    expected = frames if "A" in pixels else frames[..., :3]
    assert np.array_equal(tensors(source(pixels), "type=uint8 layout=nhwc batch=2"), expected)
    assert np.array_equal(
        tensors(source(pixels), "type=uint8 batch=3"), expected.transpose(0, 3, 1, 2)
    )


@pytest.mark.parametrize(
    ("pixels", "white"), [("GRAY8", 255), ("GRAY16_LE", 65535), ("RGBA64_LE", 65535)]
)
def test_floats_run_from_0_to_1_by_default(clip, pixels, white):
    frames = np.stack(arrays(clip[1](pixels))).reshape(5, 9, 13, -1)
    assert np.array_equal(
        tensors(clip[1](pixels), "layout=nhwc"),
        frames.astype("f4") * (np.float32(1) / np.float32(white)),
    )


@pytest.mark.parametrize("kind", ["float16", "float32", "float64", "int8"])
@pytest.mark.parametrize("mean", ["4.85,4.56,4.06", '"[4.85, 4.56, 4.06]"'])
def test_normalising_is_exact_in_float32_and_three_numbers_drop_alpha(clip, kind, mean):
    frames, source = clip
    exact = (frames[..., :3] * np.float32(0.1) - np.float32([4.85, 4.56, 4.06])) / np.float32(
        [0.2, 0.1, 0.3]
    )
    expected = exact.round().clip(-128, 127) if kind == "int8" else exact
    result = tensors(
        source("RGBA"), f"type={kind} layout=nhwc batch=4 scale=0.1 mean={mean} std=0.2,0.1,0.3"
    )
    assert result.dtype == kind
    assert np.array_equal(result, expected.astype(kind))


@pytest.mark.parametrize("properties", ["channels=3", "mean=0,0,0"])
def test_gray_is_repeated_for_three_channels(clip, properties):
    gray = tensors(clip[1]("GRAY8"), "")
    assert np.array_equal(tensors(clip[1]("GRAY8"), properties), gray.repeat(3, axis=1))


@pytest.mark.parametrize("pixels", ["GRAY16_BE", "RGBA64_BE"])
def test_big_endian_pixels_keep_their_values(tmp_path, pixels):
    x = np.random.default_rng(1).integers(0, 65536, (2, 3, 4, 1 if "GRAY" in pixels else 4))
    x.astype(">u2").tofile(tmp_path / "in")
    source = (
        f"cudachunkfilesrc location={tmp_path}/in ! video/x-raw,format={pixels},width=4,height=3"
    )
    assert np.array_equal(tensors(source, "type=uint16 layout=nhwc"), x)
    assert np.array_equal(tensors(source, "type=uint8 layout=nhwc"), (x / 257).round())
    assert not launch(f"{source} ! cudachunkfilesink location={tmp_path}/out.npy")
    assert np.array_equal(np.load(tmp_path / "out.npy"), x.squeeze())
    with warns("as for 8 bits"):
        tensors(source, "scale=0.00392")


@NO_WARNINGS
@pytest.mark.parametrize(
    ("properties", "gray"),
    [
        ("type=uint8", 128),
        ("scale=0.00392", 0.5),
        ("scale=0.0078125", 1),
        ("scale=1 mean=64,64,64 std=32", 2),
        ("type=int8 mean=32", 96),
        ("", 0.5),
        ("type=uint16", 32896),
    ],
)
def test_a_deep_clip_gives_what_a_line_for_8_bits_means(properties, gray):
    source = pictures(1, "I420_10LE").replace("snow", "solid-color foreground-color=0xff808080")
    result = tensors(f"{source} ! videoconvert", f"channels=3 {properties}")
    assert np.allclose(result, gray, rtol=0.03)


@pytest.mark.parametrize(
    ("pixels", "stored", "stride"),
    [("rggb", "u1", 6), ("bggr", "u1", 8), ("grbg12be", ">u2", 8), ("gbrg16le", "<u2", 6)],
)
def test_bayer_frames_are_tensors_of_the_mosaic(tmp_path, pixels, stored, stride):
    rows = np.arange(2 * 4 * stride).astype(stored).reshape(2, 4, stride)
    rows.tofile(tmp_path / "in")
    source = f"filesrc location={tmp_path}/in blocksize={rows[0].nbytes}"
    caps = f"video/x-bayer,format={pixels},width=6,height=4"
    assert np.array_equal(arrays(f"{source} ! {caps} ! cudaupload ! cudadownload"), rows[..., :6])


@pytest.mark.parametrize(
    ("source", "stage", "text"),
    [
        (
            "jpegenc ! jpegdec",
            "cudachunkconvolve sigma=1",
            "cudachunkconvolve does not take I420 video. Put videoconvert",
        ),
        ("jpegenc ! jpegdec ! queue", "cudachunkconvolve sigma=1", "I420 video. Put videoconvert"),
        ("jpegenc ! decodebin", "cudachunkconvolve sigma=1", "I420 video. Put videoconvert"),
        ("jpegenc ! decodebin caps=image/jpeg", "identity", "image/jpeg. Put .*decodebin"),
        ("jpegenc ! decodebin", "cudachunkfir taps=1", "I420 video. Put cudachunkmap"),
    ],
)
@pytest.mark.filterwarnings("ignore:.*linking")
def test_refused_video_is_named_with_the_remedy(source, stage, text):
    needs("jpegenc", "decodebin")
    with fails(text):
        joined(f"{pictures(2, 'I420', 32, 32)} ! {source} ! cudaupload ! {stage} ! cudadownload")


@pytest.mark.parametrize("decoder", ["jpegdec", "decodebin ! queue"])
def test_gst_launch_always_prints_the_refusal(host, decoder):
    needs("jpegenc", "decodebin")
    line = f"gst-launch-1.0 {pictures(2, 'I420', 32, 32)} ! jpegenc ! {decoder} ! cudaupload"
    for _ in range(10):
        command = f"{line} ! cudachunkconvolve sigma=1 ! fakesink".split()
        ended = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE)
        assert "does not take I420 video" in ended.stderr


def test_refused_audio_is_named_with_the_remedy(tmp_path):
    needs("alawenc")
    assert not launch(
        f"audiotestsrc num-buffers=2 ! alawenc ! wavenc ! filesink location={tmp_path}/in"
    )
    with fails("audio/x-alaw. Put alawdec"):
        joined(f"filesrc location={tmp_path}/in ! wavparse ! cudaupload ! cudadownload")


@pytest.mark.parametrize(
    ("pixels", "properties", "text"),
    [
        ("RGB", "std=1,0,1", "divide by zero"),
        ("RGB", "mean=1,,2", "empty place"),
        ("RGB", "mean=1,2,3,4,5", "neither one number"),
        ("RGB", "mean=1,2", "asks for 2 channels, but RGB has 3"),
        ("RGBA", "mean=1,2,3 std=1,2,3,4", "mean has 3 numbers"),
        ("GRAY8", "channels=4", "GRAY8 has 1"),
        ("RGB", "type=complex64", "is complex"),
        ("RGB", "scale=inf", "not a finite"),
        ("RGB", "batch=65537", "1 to 65536"),
    ],
)
def test_bad_settings_are_named(clip, pixels, properties, text):
    with pytest.raises(gstcudachunk.PipelineError, match=text):
        tensors(clip[1](pixels), properties)
