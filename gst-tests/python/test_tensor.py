"""cudachunktensor against NumPy."""

import gstcudachunk
import numpy as np
import pytest
from pipelines import arrays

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


@pytest.mark.parametrize(
    ("pixels", "properties", "text"),
    [
        ("RGB", "std=1,0,1", "divide by zero"),
        ("RGB", "mean=1,,2", "neither one number"),
        ("RGB", "mean=1,2", "asks for 2 channels, but RGB has 3"),
        ("RGBA", "mean=1,2,3 std=1,2,3,4", "mean has 3 numbers"),
        ("GRAY8", "channels=3", "GRAY8 has 1"),
        ("RGB", "type=complex64", "is complex"),
        ("RGB", "scale=inf", "not a finite"),
        ("RGB", "batch=65537", "1 to 65536"),
    ],
)
def test_bad_settings_are_named(clip, pixels, properties, text):
    with pytest.raises(gstcudachunk.PipelineError, match=text):
        tensors(clip[1](pixels), properties)
