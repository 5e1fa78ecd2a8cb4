"""apply and functions with PyTorch and CuPy, on a GPU."""

import numpy as np
import pytest
from gstcudachunk import apply, pull, step
from pipelines import LONG, needs, noise, pictures

pytestmark = pytest.mark.usefixtures("gpu", "in_folder")

SMALL_CHUNKS = "cudaupload chunk-size=1000"


@pytest.mark.parametrize(
    "view",
    [
        lambda x: x,
        lambda x: x.T,
        lambda x: x[3::2],
        lambda x: x[1:],
        lambda x: x.bfloat16(),
        lambda x: x.clone().requires_grad_(),
    ],
)
def test_an_input_on_the_gpu_stays_there_and_as_it_was(torch, view):
    x = view(torch.randn(300, 70, device="cuda"))
    kept = x.clone()
    result = apply(x, SMALL_CHUNKS, lambda t: torch.from_dlpack(t).mul_(2), "cudachunkscale")
    assert result.device == 0
    assert torch.equal(torch.from_dlpack(result), kept * 4)
    assert torch.equal(x, kept)


def test_a_large_one_has_its_rate_and_equals_one_on_the_host():
    cupy = pytest.importorskip("cupy")
    x = cupy.random.random(100_000_000, "f4")
    line = "cudachunkfir lowpass=1e5 ! cudachunkfft size=1000"
    result = cupy.from_dlpack(apply(x, line, rate=2.4e6))
    assert np.array_equal(result.get(), apply(x.get(), line, rate=2.4e6))
    assert cupy.array_equal(cupy.from_dlpack(apply(cupy.split(x, 5))), x)
    assert len(apply(x[:0])) == 0


def test_the_input_is_awaited_and_out_may_lie_on_either_side(torch):
    x, out = torch.zeros(5000, 3, device="cuda"), torch.zeros(5000, 3, device="cuda")
    torch.cuda._sleep(LONG)
    x += 1
    out += 7
    assert apply(x, SMALL_CHUNKS, "cudachunkscale", out=out) is out
    assert out.unique().tolist() == [2]
    assert apply(np.ones((5000, 3), "f4"), out=out).unique().tolist() == [1]
    assert np.unique(apply(x, "cudachunkscale", out=np.zeros((5000, 3), "f4"))).tolist() == [2]
    assert apply(x.cpu(), "cudachunkscale", out=torch.zeros(5000, 3)).unique().tolist() == [2]
    for wrong, text in [
        (out.T.contiguous().T, "contiguous"),
        (out[1:], "more than"),
        (out.int(), "int32"),
    ]:
        with pytest.raises((ValueError, TypeError), match=text):
            apply(x, out=wrong)


def test_named_arrays_may_lie_on_the_gpu(torch):
    x = noise((10, 3))
    dark = torch.arange(3.0, device="cuda")
    assert np.array_equal(
        apply(x, "cudachunkmap expr=x-dark", arrays={"dark": dark}), x - np.arange(3, dtype="f4")
    )


def test_both_frameworks_work_on_one_stream_of_the_stage(torch):
    cupy, streams = pytest.importorskip("cupy"), set()

    def note(chunk):
        streams.update(
            (torch.cuda.current_stream().cuda_stream, cupy.cuda.get_current_stream().ptr)
        )

    for _ in range(3):
        apply(noise(1000), SMALL_CHUNKS, note)
    assert len(streams) == 1
    assert torch.cuda.current_stream().cuda_stream not in streams


def test_the_host_does_not_wait_for_a_function_and_later_stages_do(torch):
    ends, were_done = [], []

    def slow(chunk):
        were_done.append(bool(ends) and ends[-1].query())
        torch.cuda._sleep(LONG)
        result = torch.from_dlpack(chunk) + 1
        ends.append(torch.cuda.current_stream().record_event())
        return result

    x = noise(2000)
    apply(x[:250], slow)  # The first allocation and the first launch may wait.
    del ends[:], were_done[:]
    assert np.array_equal(apply(x, SMALL_CHUNKS, slow, "cudachunkscale"), (x + 1) * 2)
    assert sum(were_done) < len(were_done) / 2


def test_a_tensor_that_is_filled_again_is_read_first(torch):
    x, kept = noise(5000), torch.empty(250, device="cuda")

    def slow(chunk):
        torch.cuda._sleep(LONG // 20)
        return torch.from_dlpack(chunk) + 0

    assert np.array_equal(
        apply(x, SMALL_CHUNKS, lambda t: kept.copy_(torch.from_dlpack(t)), slow), x
    )


@pytest.mark.parametrize("module", ["torch", "cupy"])
def test_a_function_sees_what_its_caller_has_enqueued(torch, module):
    cupy = pytest.importorskip("cupy")
    weight, stream = torch.zeros(1, device="cuda"), torch.cuda.Stream()
    function = lambda chunk: torch.from_dlpack(chunk) * weight  # noqa: E731
    apply(np.ones(5, "f4"), function)
    with torch.cuda.stream(stream):
        torch.cuda._sleep(LONG)
        weight.fill_(3)
    with (
        torch.cuda.stream(stream)
        if module == "torch"
        else cupy.cuda.ExternalStream(stream.cuda_stream)
    ):
        assert apply(np.ones(5, "f4"), function).tolist() == [3] * 5


def test_a_function_may_choose_another_stream(torch):
    x, other = noise(1000), torch.cuda.Stream()

    def late(chunk):
        torch.cuda.set_stream(other)
        torch.cuda._sleep(LONG // 4)
        return torch.from_dlpack(chunk) + 1

    assert np.array_equal(apply(x, SMALL_CHUNKS, late), x + 1)


def test_iq_and_overlaps_are_found_on_the_gpu_too():
    cupy = pytest.importorskip("cupy")
    x = cupy.arange(3000, dtype="i2")
    line = "cudaupload type=cint16 chunk-size=1002 ! cudachunkmap expr=x type=complex64"
    assert cupy.array_equal(cupy.from_dlpack(apply(x, line)), x.astype("f4").view("c8"))
    with pytest.raises(ValueError, match="overlaps"):
        apply(x[:2000], out=x[1000:])
    assert apply(x, "cudachunkscale", out=x).tolist() == list(range(0, 6000, 2))


def test_a_model_runs_in_the_modes_of_its_caller(torch):
    model, x, modes = torch.nn.Conv1d(1, 1, 9, padding=4).cuda(), noise(10_000), []

    def forward(chunk):
        modes.append((torch.is_grad_enabled(), torch.is_autocast_enabled()))
        return model(torch.from_dlpack(chunk)[None])[0]

    expected = model(torch.from_numpy(x).cuda()[None])[0].detach().cpu().numpy()
    assert np.allclose(apply(x, step(forward, 1000, 4, 4)), expected, atol=1e-2)
    with torch.no_grad(), torch.autocast("cuda"):
        assert apply(x, forward).dtype == np.float16
    assert (modes[0], modes[-1]) == ((True, False), (False, True))


def test_a_conjugate_is_applied_and_a_result_may_come_from_the_other_side(torch):
    x = noise(100, "c8")
    assert np.array_equal(apply(x, lambda t: torch.from_dlpack(t).conj()), x.conj())
    assert np.array_equal(
        apply(x, "cudadownload", lambda t: torch.from_dlpack(t).cuda() * 2), x * 2
    )


def test_a_tensor_that_it_keeps_outlasts_the_pipeline(torch):
    x, kept = noise(1000), []
    apply(x, SMALL_CHUNKS, lambda t: kept.append(torch.from_dlpack(t)))
    apply(x + 1, SMALL_CHUNKS, "cudachunkscale")
    assert np.array_equal(torch.cat(kept).cpu(), x)


def test_frames_come_from_nvcodec_and_go_back_to_it(torch):
    needs("cudaconvert")
    convert = "cudaconvert ! video/x-raw(memory:CUDAMemory),format="
    steps = (
        f"cudaupload ! {convert}BGRA",
        lambda t: 255 - torch.from_dlpack(t),
        f"{convert}RGBA ! cudadownload ! video/x-raw",
    )
    assert np.array_equal(
        list(pull(pictures(5, "RGBA"), *steps)), 255 - np.array(list(pull(pictures(5, "RGBA"))))
    )
