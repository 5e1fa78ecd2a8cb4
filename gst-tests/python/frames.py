"""Video frames for the tests, and what they should become, in float64."""

import gstcudachunk
import numpy as np
from gi.repository import Gst

SHARES = {"bt601": (0.299, 0.114), "bt709": (0.2126, 0.0722), "bt2020": (0.2627, 0.0593)}


def random_frames(count, height, width, channels=3, seed=1):
    return np.random.default_rng(seed).integers(0, 256, (count, height, width, channels), "u1")


def raw_source(name, frames, pixels="RGB", fields=""):
    """Saves packed frames, and gives the start of a line that reads them."""
    _, height, width, _ = frames.shape
    rows = frames.reshape(len(frames), height, -1)
    np.pad(rows, ((0, 0), (0, 0), (0, -rows.shape[2] % 4))).tofile(name)
    return (
        f"filesrc location={name} ! rawvideoparse format={pixels.lower()} width={width} "
        f"height={height} {fields}"
    )


def upsampled(plane, shape, cosited):
    """Chroma at each pixel, by linear interpolation."""
    for axis in (0, 1):
        factor = 2 ** round(np.log2(shape[axis] / plane.shape[axis]))
        pixels = np.arange(shape[axis])
        places = pixels / factor if cosited[axis] else (pixels + 0.5) / factor - 0.5
        plane = np.apply_along_axis(
            lambda line, at: np.interp(at, np.arange(len(line)), line), axis, plane, places
        )
    return plane


def rgb_of(y, u, v, matrix="bt709", full=False, bits=8, cosited=(False, True)):
    """From 0 to 255. `cosited` is for rows, then columns."""
    level = 2 ** (bits - 8)
    luma = y / (2**bits - 1) if full else (y / level - 16) / 219
    span = 2**bits - 1 if full else 224 * level
    blue, red = (
        (upsampled(plane.astype("f8"), y.shape, cosited) - 128 * level) / span for plane in (u, v)
    )
    kr, kb = SHARES[matrix]
    r, b = luma + 2 * (1 - kr) * red, luma + 2 * (1 - kb) * blue
    return 255 * np.stack([r, (luma - kr * r - kb * b) / (1 - kr - kb), b], -1).clip(0, 1)


def values(batch):
    """On the host, wherever it lies."""
    if batch.device is None:
        return np.from_dlpack(batch)
    buffer = batch.sample.get_buffer()
    return np.frombuffer(buffer.extract_dup(0, buffer.get_size()), batch.dtype).reshape(batch.shape)


def levels(source, properties=""):
    """The batches of a source, as (frames, rows, columns, channels) from 0 to 255."""
    line = f"{source} ! cudaupload ! cudachunktensor layout=nhwc scale=1 {properties}"
    return np.concatenate([values(batch) for batch in gstcudachunk.pull(line)])


def sample_of(data, caps, pts=0):
    buffer = Gst.Buffer.new_wrapped(data.tobytes())
    buffer.pts = pts
    return Gst.Sample.new(buffer, Gst.Caps.from_string(caps), None, None)


def each(batches, name):
    return [value for batch in batches for value in getattr(batch, name)]
