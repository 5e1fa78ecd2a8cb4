"""What the tests share."""

import contextlib
import importlib
import time
import wave

import gstcudachunk
import numpy as np
import pytest
from gi.repository import Gst

PATIENCE = 60
LONG = 200_000_000  # Cycles, about a tenth of a second.
EPSILON = 2.0**-23

# For tests in which a warning that was not asked for is a failure.
NO_WARNINGS = pytest.mark.filterwarnings("error::gstcudachunk.PipelineWarning")


def pictures(frames, pixels="RGB", width=37, height=21):
    """Every frame differs from the others, and rows are padded."""
    return (
        f"videotestsrc pattern=snow num-buffers={frames} ! "
        f"video/x-raw,format={pixels},width={width},height={height},framerate=25/1"
    )


def arrays(line):
    return [np.from_dlpack(tensor) for tensor in gstcudachunk.pull(line)]


def joined(line):
    return np.concatenate(arrays(line))


def read(location, upload="", chain="identity"):
    """What a file becomes. Integer I/Q has a last axis of 2."""
    return joined(
        f"cudachunkfilesrc location={location} ! cudaupload {upload} ! {chain} ! cudadownload"
    )


def warns(text):
    return pytest.warns(gstcudachunk.PipelineWarning, match=text)


def fails(text):
    return pytest.raises(gstcudachunk.PipelineError, match=text)


def write_wav(name, frames, rate=48000):
    """Of integers, with the shape (frames, channels)."""
    with wave.open(name, "wb") as file:
        file.setparams((frames.shape[1], frames.itemsize, rate, 0, "NONE", ""))
        file.writeframes(frames.tobytes())


def needs(*elements):
    missing = [name for name in elements if Gst.ElementFactory.find(name) is None]
    if missing:
        pytest.skip(f"No {missing[0]}")


def eventually(condition):
    end = time.monotonic() + PATIENCE
    while not condition() and time.monotonic() < end:
        time.sleep(0.002)
    return condition()


@contextlib.contextmanager
def playing(chain):
    """Yields a function that pushes a sample through the chain, and returns what comes out."""
    pipeline = Gst.parse_launch(f"appsrc name=src ! {chain} ! appsink name=sink sync=false")

    def through(sample):
        assert pipeline.get_by_name("src").emit("push-sample", sample) == Gst.FlowReturn.OK
        result = pipeline.get_by_name("sink").emit("try-pull-sample", PATIENCE * Gst.SECOND)
        assert result is not None, (
            pipeline.get_bus().pop_filtered(Gst.MessageType.ERROR).parse_error()
        )
        return gstcudachunk.from_sample(result)

    pipeline.set_state(Gst.State.PLAYING)
    try:
        yield through
    finally:
        pipeline.set_state(Gst.State.NULL)


def launch(line):
    """Plays a whole line to its end. Returns the first error's text, or None."""
    pipeline = Gst.parse_launch(line)
    pipeline.set_state(Gst.State.PLAYING)
    end = pipeline.get_bus().timed_pop_filtered(
        PATIENCE * Gst.SECOND, Gst.MessageType.EOS | Gst.MessageType.ERROR
    )
    pipeline.set_state(Gst.State.NULL)
    return end.parse_error()[0].message if end.type == Gst.MessageType.ERROR else None


def refusal(line):
    """The error of a line that reads in.npy, from its cudaupload on."""
    return launch(f"cudachunkfilesrc location=in.npy ! {line} ! cudadownload ! fakesink") or ""


def audio(name="S16LE", rate=48000, channels=1):
    return f"audio/x-raw,format={name},rate={rate},channels={channels},layout=interleaved"


def noise(shape, kind="f4", seed=1):
    rng = np.random.default_rng(seed)
    values = rng.normal(size=shape) + (
        1j * rng.normal(size=shape) if np.dtype(kind).kind == "c" else 0
    )
    return (values * (30 if np.dtype(kind).kind in "iu" else 1)).astype(kind)


def wide(x):
    return x.astype(np.result_type(x, np.float64))


def assert_within(result, expected, bound):
    assert result.shape == expected.shape
    assert (result.dtype.kind == "c") == (expected.dtype.kind == "c")
    assert (np.abs(result - expected) <= bound).all(), np.abs(result - expected).max()


def random_shape(rng, least_axes=1):
    """Some axes are 1, and some are long enough for a warp or a tile."""
    lengths = rng.choice([1, 2, 3, 5, 8, 33, 70], rng.integers(least_axes - 1, 4))
    while lengths.prod() > 3000:
        lengths[lengths.argmax()] = 4
    return (int(rng.integers(1, 20)), *map(int, lengths))


def saved(line):
    """The .npy file that a line makes of what it leaves on the device."""
    assert launch(f"{line} ! cudadownload ! cudachunkfilesink location=saved.npy") is None
    return np.load("saved.npy")


def values(chunk):
    """A Tensor as an array where it lies: of NumPy on the host, and of CuPy on a GPU."""
    if chunk.device is None:
        return np.asarray(chunk)
    return importlib.import_module("cupy").from_dlpack(chunk)
