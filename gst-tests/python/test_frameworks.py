"""PyTorch and CuPy, on a GPU."""

import gstcudachunk
import numpy as np
import pytest
from gi.repository import Gst
from pipelines import LONG, arrays, assert_within, noise, pictures, playing
from shards import in_shards

pytestmark = pytest.mark.usefixtures("gpu")

BATCHES = " ! cudaupload ! cudachunktensor type=uint8 layout=nhwc"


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


CAPTURE = """
import threading, time
import gstcudachunk, numpy, torch

pulled, failures, stop = [], [], threading.Event()

def play():
    try:
        for _ in gstcudachunk.pull({line!r}):
            pulled.append(1)
            if stop.is_set():
                break
    except Exception as error:
        failures.append(error)

def await_more():
    goal = len(pulled) + 20
    while len(pulled) < goal and not failures:
        time.sleep(0.001)

x = torch.ones(8, device="cuda")
player = threading.Thread(target=play)
if not {late}:
    player.start()
    await_more()
graph = torch.cuda.CUDAGraph()
try:
    with torch.cuda.graph(graph):
        y = x * 2
        if {late}:
            player.start()
        await_more()
        stop.set()
        player.join()
        y += 1
finally:
    stop.set()
graph.replay()
print(failures, int(y.sum()))
"""


@pytest.mark.parametrize("late", [False, True])
@pytest.mark.parametrize(
    "line",
    [
        "videotestsrc ! video/x-raw,format=RGB ! cudaupload ! cudachunkscale ! cudadownload",
        "audiotestsrc is-live=true ! cudaupload ! cudachunkmap expr=x*3 ! cudachunkreduce items=9",
        "audiotestsrc ! cudaupload ! cudachunkfir taps=1,2 ! cudachunkmatmul matrix=2,3",
        "audiotestsrc ! cudaupload ! cudachunkfft size=64 ! cudadownload",
    ],
)
def test_a_graph_capture_and_a_pipeline_both_survive(program, line, late):
    pytest.importorskip("torch")
    assert program(CAPTURE.format(line=line, late=late)) == "[] 24\n"


def test_managed_memory_goes_to_the_gpu_that_it_serves():
    cupy = pytest.importorskip("cupy")
    last = cupy.cuda.runtime.getDeviceCount() - 1
    with cupy.cuda.Device(last), cupy.cuda.using_allocator(cupy.cuda.malloc_managed):
        x = cupy.arange(6, dtype="f4")
    with playing("cudachunkscale") as through:
        result = through(gstcudachunk.to_sample(x))
    assert result.device == last
    assert cupy.from_dlpack(result).tolist() == [0, 2, 4, 6, 8, 10]


@pytest.mark.parametrize("seed", range(6))
def test_spectra_are_those_of_torch_and_torchaudio(through, seed):
    torch = pytest.importorskip("torch")
    transforms = pytest.importorskip("torchaudio.transforms")
    rng = np.random.default_rng(seed)
    size, hop = [(400, 160), (512, 128), (255, 100)][seed % 3]
    scale, norm = ("slaney", "slaney") if seed < 3 else ("htk", None)
    x = noise((rng.integers(600, 9000), rng.integers(1, 4)), seed=seed)
    samples, window = torch.tensor(x.T).double(), torch.hann_window(size).double()

    def assert_same(chain, expected):
        result = through(chain, x, upload="rate=16000")
        assert_within(result, expected.numpy(), 2e-5 * expected.abs().max().item())
        assert in_shards(chain, x, [3], "rate=16000").tobytes() == result.tobytes()

    forward = f"cudachunkfft size={size} hop={hop} window=hann center=true"
    spectra = torch.stft(samples, size, hop, window=window, return_complex=True)
    assert_same(forward, spectra.permute(2, 0, 1))
    assert_same(
        f"{forward} ! cudachunkmap expr=x*ch ! {forward} inverse=true overlap=true",
        torch.istft(spectra * torch.arange(size // 2 + 1)[:, None], size, hop, window=window).T,
    )
    if size % 2:
        return  # Unlike librosa, torchaudio puts the last bin at half the rate even then.
    mel = transforms.MelSpectrogram(
        16000, size, hop_length=hop, n_mels=40, norm=norm, mel_scale=scale
    )
    assert_same(
        f"{forward} ! cudachunkmap expr=norm(x) ! "
        f"cudachunkmel bands=40 scale={scale} normalize={bool(norm)}",
        mel.double()(samples).permute(2, 0, 1),
    )
