import ctypes
import gc
import weakref

import gstcudachunk
import numpy as np
import pytest
from gi.repository import Gst
from pipelines import arrays, eventually, pictures, playing

pytestmark = pytest.mark.usefixtures("host")


def tensor_of(data, caps):
    buffer = Gst.Buffer.new_wrapped(bytes(data))
    return gstcudachunk.from_sample(
        Gst.Sample.new(buffer, caps and Gst.Caps.from_string(caps), None, None)
    )


@pytest.mark.parametrize("kind", "i1 i2 i4 i8 u1 u2 u4 u8 f2 f4 f8 c8".split())
def test_an_array_goes_through_a_pipeline_and_stays_as_it_was(kind):
    given = np.arange(24).astype(kind).reshape(2, 3, 4)
    with playing("cudaupload ! cudachunkscale factor=2") as through:
        result = np.from_dlpack(through(gstcudachunk.to_sample(given)))
    assert result.dtype == given.dtype
    assert np.array_equal(result, 2 * np.arange(24).reshape(2, 3, 4))
    assert np.array_equal(given.ravel(), np.arange(24))


def test_a_buffer_shares_the_array_and_keeps_it_until_it_goes():
    given = np.arange(5.0)
    alive = weakref.ref(given)
    sample = gstcudachunk.to_sample(given)
    assert gstcudachunk.from_sample(sample).data_ptr == given.ctypes.data
    del given
    gc.collect()
    assert alive() is not None
    del sample
    assert eventually(lambda: alive() is None)


def test_a_buffer_can_be_stamped():
    buffer = gstcudachunk.to_buffer(np.zeros(3, "u1"))
    buffer.pts = 7
    assert gstcudachunk.from_sample(Gst.Sample.new(buffer, None, None, None)).timestamps == (7,)


@pytest.mark.parametrize(
    "view",
    [
        np.transpose,
        lambda a: a[:, ::2],
        lambda a: a[::-1],
        lambda a: np.broadcast_to(a, (3, 4)),
        lambda a: a[1, 1, ...],
    ],
)
def test_strided_arrays_arrive_in_row_major_order(view):
    given = view(np.arange(12).reshape(3, 4))
    assert np.array_equal(
        np.from_dlpack(gstcudachunk.from_sample(gstcudachunk.to_sample(given))),
        np.atleast_1d(given),
    )


class Nibbles:
    """A tensor of 4-bit integers, which NumPy does not have."""

    def __dlpack_device__(self):
        return (1, 0)

    def __dlpack__(self):
        capsule = np.zeros(2, "u1").__dlpack__()
        unwrap = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
        tensor = unwrap(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, b"dltensor")
        ctypes.c_uint8.from_address(tensor + 21).value = 4  # DLTensor.dtype.bits
        return capsule


@pytest.mark.parametrize(
    ("given", "text"),
    [
        (Nibbles(), "4 bits. is no sample type"),
        (np.zeros((2, 0)), "length 0"),
        ([1], "lacks __dlpack__"),
    ],
)
def test_what_no_caps_describe_is_refused(given, text):
    with pytest.raises((gstcudachunk.Error, TypeError), match=text):
        gstcudachunk.to_buffer(given)


@pytest.mark.parametrize(
    ("caps", "expected"),
    [
        (None, lambda b: b),
        ("video/x-h264", lambda b: b),
        ("tensor/strided,type=cint16,dims=<0,3>", lambda b: b.view("i2").reshape(2, 3, 2)),
        (
            "audio/x-raw,format=S16LE,channels=2,rate=8,layout=interleaved",
            lambda b: b.view("i2").reshape(6, 2),
        ),
        (
            "audio/x-raw,format=U8,channels=2,rate=8,layout=non-interleaved",
            lambda b: b.reshape(2, 12).T,
        ),
        ("audio/x-raw,format=S24LE,channels=2,rate=8,layout=interleaved", lambda b: b),
        ("video/x-raw,format=RGB,width=3,height=2", lambda b: b.reshape(2, 4, 3)[:, :3]),
        ("video/x-raw,format=RGBP,width=3,height=2", lambda b: b.reshape(3, 2, 4)[..., :3]),
        ("video/x-raw,format=GRAY16_LE,width=6,height=2", lambda b: b.view("u2").reshape(2, 6)),
        ("video/x-raw,format=NV12,width=4,height=4", lambda b: b),
    ],
)
def test_a_sample_has_the_shape_and_strides_of_its_caps(caps, expected):
    data = np.arange(24, dtype="u1")
    assert np.array_equal(np.from_dlpack(tensor_of(data, caps)), expected(data))


@pytest.mark.parametrize(
    "caps", ["tensor/strided,type=float32,dims=<7>", "video/x-raw,format=NV12,width=9,height=9"]
)
def test_a_buffer_that_does_not_fit_its_caps_is_refused(caps):
    with pytest.raises(gstcudachunk.Error, match="24 bytes does not fit"):
        tensor_of(bytes(24), caps)


def test_the_capsule_follows_the_protocol():
    (tensor,) = gstcudachunk.pull(pictures(1) + " ! cudaupload")
    assert tensor.__dlpack_device__() == (1, 0)
    assert '"dltensor"' in repr(tensor.__dlpack__())
    assert '"dltensor_versioned"' in repr(tensor.__dlpack__(max_version=(1, 2)))
    with pytest.raises(BufferError, match="cudadownload"):
        tensor.__dlpack__(dl_device=(2, 0))


def test_a_copy_is_made_when_asked_for():
    (tensor,) = gstcudachunk.pull(pictures(1) + " ! cudaupload")

    class Copying:
        __dlpack_device__ = tensor.__dlpack_device__

        def __dlpack__(self, **_):
            return tensor.__dlpack__(copy=True)

    copy = np.from_dlpack(Copying())
    assert copy.ctypes.data != tensor.data_ptr
    assert np.array_equal(copy, arrays(pictures(1))[0])


def test_a_capsule_that_its_consumer_refuses_lets_go_and_keeps_the_exception():
    given = np.zeros(4, "u2")
    alive = weakref.ref(given)
    caps = Gst.Caps.from_string("tensor/strided,type=bfloat16,dims=<4>")
    tensor = gstcudachunk.from_sample(
        Gst.Sample.new(gstcudachunk.to_buffer(given), caps, None, None)
    )
    with pytest.raises((RuntimeError, BufferError), match="dtype"):
        np.from_dlpack(tensor)
    del given, tensor
    gc.collect()
    assert alive() is None


def test_our_own_tensors_can_be_pushed_again():
    (tensor,) = gstcudachunk.pull(pictures(1, "RGBA") + " ! cudaupload")
    assert gstcudachunk.from_sample(gstcudachunk.to_sample(tensor)).data_ptr == tensor.data_ptr
