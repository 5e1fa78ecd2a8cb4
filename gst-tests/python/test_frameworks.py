"""PyTorch and CuPy, on a GPU."""

import gstcudachunk
import numpy as np
import pytest
from gi.repository import Gst
from pipelines import arrays, pictures, playing

pytestmark = pytest.mark.usefixtures("gpu")

BATCHES = " ! cudaupload ! cudachunktensor type=uint8 layout=nhwc"
LONG = 200_000_000  # Cycles, about a tenth of a second.


@pytest.fixture
def torch():
    torch = pytest.importorskip("torch")
    # The first launch of a kernel may wait for other streams, and would hide a race.
    torch.cuda._sleep(1)
    torch.zeros(1, device="cuda").fill_(3).clone()
    torch.cuda.synchronize()
    return torch


@pytest.mark.parametrize("first", [True, False])
@pytest.mark.parametrize(("module", "pointer"), [("torch", "data_ptr()"), ("cupy", "data.ptr")])
def test_the_pointer_is_the_same_in_either_order_of_import(program, module, pointer, first):
    pytest.importorskip(module)
    framework = f"import {module}; {module}.zeros(1).sum(); {module}.cuda.Stream()"
    ours = f"import gstcudachunk; batches = list(gstcudachunk.pull({pictures(3) + BATCHES!r}))"
    output = program(f"""
{framework if first else ours}
{ours if first else framework}
kept = [{module}.from_dlpack(batch) for batch in batches]
assert [x.{pointer} for x in kept] == [batch.data_ptr for batch in batches]
print([int(x.sum()) for x in kept])
""")
    assert output == f"{[int(frame.sum()) for frame in arrays(pictures(3))]}\n"


@pytest.mark.parametrize("own_stream", [True, False])
def test_a_dropped_tensor_is_not_reused_under_a_delayed_read(torch, own_stream):
    copies, places = [], []
    with torch.cuda.stream(torch.cuda.Stream() if own_stream else torch.cuda.default_stream()):
        copies = torch.empty((40, 1, 21, 37, 3), dtype=torch.uint8, device="cuda")
        for n, batch in enumerate(gstcudachunk.pull(pictures(40) + BATCHES)):
            tensor = torch.from_dlpack(batch)
            if n % 10 == 0:
                torch.cuda._sleep(LONG)
            copies[n].copy_(tensor)
            places.append(batch.data_ptr)
        result = copies.cpu().numpy()
    assert len(set(places)) < 20, "Blocks must be reused for this test to mean anything"
    assert np.array_equal(result[:, 0], np.stack(arrays(pictures(40))))


@pytest.mark.parametrize("own_stream", [True, False])
def test_streams_are_ordered_in_and_out_and_the_host_does_not_wait(torch, own_stream):
    producer = torch.cuda.Stream()
    consumer = torch.cuda.Stream() if own_stream else torch.cuda.default_stream()
    given = torch.zeros(1000, device="cuda")
    result = torch.empty_like(given)
    with playing("cudaupload ! cudachunkscale factor=2") as through:
        for _ in range(8):  # Fills the pool.
            through(gstcudachunk.to_sample(given))
        torch.cuda.synchronize()
        with torch.cuda.stream(producer):
            torch.cuda._sleep(5 * LONG)
            given.fill_(3)
            sample = gstcudachunk.to_sample(given)
        assert gstcudachunk.from_sample(sample).data_ptr == given.data_ptr()
        with torch.cuda.stream(consumer):
            result.copy_(torch.from_dlpack(through(sample)))
            assert not producer.query()
            assert result.cpu().eq(6).all()
    assert given.eq(3).all()


def test_cupy_goes_in_and_comes_out():
    cupy = pytest.importorskip("cupy")
    given = cupy.arange(12, dtype="f4").reshape(3, 4).T
    with playing("cudachunkscale factor=2") as through:
        assert (cupy.from_dlpack(through(gstcudachunk.to_sample(given))) == 2 * given).all()


def test_streams_are_checked():
    (tensor,) = gstcudachunk.pull(pictures(1) + BATCHES)
    assert tensor.__dlpack_device__() == (2, 0)
    for stream in (None, -1, 1, 2):
        assert "dltensor" in repr(tensor.__dlpack__(stream=stream))
    with pytest.raises(ValueError, match="stream=0"):
        tensor.__dlpack__(stream=0)


@pytest.mark.parametrize("end", ["", " ! cudachunktensor type=uint8"])
def test_frames_of_nvcodec_arrive(torch, end):
    if Gst.ElementFactory.find("cudaconvertscale") is None:
        pytest.skip("No nvcodec")
    line = (
        pictures(6, "RGBA", 70, 50)
        + " ! cudachunkupload ! cudaconvertscale ! video/x-raw(memory:CUDAMemory),format=RGBP"
    )
    got = [
        torch.from_dlpack(frame).cpu().numpy().reshape(3, 50, 70)
        for frame in gstcudachunk.pull(line + end)
    ]
    assert np.array_equal(got, arrays(line + " ! cudachunkdownload ! video/x-raw"))
