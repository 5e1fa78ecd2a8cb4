"""Python functions as steps. On a GPU they compute with CuPy."""

import contextvars
import ctypes
import threading
import traceback
import wave

import gstcudachunk
import numpy as np
import pytest
from gstcudachunk import apply, pull, run, step
from pipelines import NO_WARNINGS, audio, fails, needs, noise, pictures, values, write_wav

pytestmark = [pytest.mark.usefixtures("backend", "in_folder"), NO_WARNINGS]

SMALL_CHUNKS = "cudaupload chunk-size=1000"


def on_values(function):
    return lambda chunk: function(values(chunk))


def caps_of(tensor):
    return tensor.sample.get_caps().to_string()


def moving_sum(x, before, after):
    """Its edges are its own: it takes what it has."""
    total = x.copy()
    for shift in range(1, before + 1):
        total[shift:] += x[:-shift]
    for shift in range(1, after + 1):
        total[:-shift] += x[shift:]
    return total


@pytest.mark.parametrize(
    "function",
    [
        lambda x: x * 2,
        lambda x: x,
        lambda x: (x * 3).astype("i2"),
        lambda x: x.astype("c16")[:, ::-1].transpose(0, 2, 1),
        lambda x: x.max(axis=(1, 2)),
        lambda x: x[x[:, 0, 0] > 1],
        lambda x: x.repeat(3, axis=0),
        lambda x: x.ravel(),
    ],
)
def test_a_result_may_have_any_type_shape_and_count(function):
    x = noise((333, 3, 5))
    result = apply(x, SMALL_CHUNKS, on_values(function), "cudachunkscale factor=2")
    assert result.dtype == function(x).dtype
    assert np.array_equal(result, function(x) * 2)


def test_it_gets_whole_items_where_they_lie(backend):
    seen = []
    apply(noise((100, 7)), SMALL_CHUNKS, lambda t: seen.append((t.shape, t.dtype, t.device)))
    device = 0 if backend == "cuda" else None
    assert seen == [((count, 7), "float32", device) for count in (35, 35, 30)]


def test_none_drops_a_chunk():
    x, calls = np.arange(1000, dtype="i4"), iter(range(4))
    result = apply(x, SMALL_CHUNKS, lambda chunk: chunk if next(calls) % 2 else None)
    assert np.array_equal(result, x.reshape(4, -1)[1::2].ravel())
    assert len(apply(x, lambda chunk: None)) == 0


def test_it_may_stand_on_the_host_and_return_host_arrays_anywhere():
    x = noise((300, 2))
    to_host = on_values(lambda v: getattr(v, "get", v.copy)() + 1)
    result = apply(
        x, SMALL_CHUNKS, to_host, "cudadownload", lambda t: np.asarray(t) * 2, "cudaupload", to_host
    )
    assert np.array_equal(result, (x + 1) * 2 + 1)


def test_integer_iq_stays_so():
    noise((50, 2), "i2").tofile("in.cs16")
    (result,) = pull("cudachunkfilesrc location=in.cs16 ! cudaupload", on_values(lambda x: -x))
    assert (result.dtype, result.shape) == ("cint16", (50,))


def test_a_spectrum_stays_one():
    x, mel = noise(4000), "cudachunkmel bands=4"
    spectra = "cudachunkfft size=100 ! cudachunkmap expr=norm(x)"
    assert np.array_equal(
        apply(x, spectra, lambda t: t, mel, rate=8000), apply(x, spectra, mel, rate=8000)
    )


def test_a_result_is_not_copied():
    made = []

    def double(chunk):
        result = values(chunk) * 2
        made.append(result.ctypes.data if chunk.device is None else result.data.ptr)
        return result

    np.save("in", noise(1000))
    results = list(pull("cudachunkfilesrc location=in.npy", SMALL_CHUNKS, double))
    assert [result.data_ptr for result in results] == made


class Disguise:
    def __init__(self, array):
        self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__


@pytest.mark.parametrize("returned", [lambda kept: kept, lambda kept: kept[:], Disguise])
def test_a_function_may_fill_the_same_array_again(returned):
    x, kept = noise(25_000), []

    def refill(chunk):
        kept[:] = kept or [values(chunk).copy()]
        kept[0][:] = values(chunk)
        return returned(kept[0])

    np.save("in", x)
    results = list(pull("cudachunkfilesrc location=in.npy", SMALL_CHUNKS, refill))
    assert np.array_equal(apply(results, "cudadownload"), x)


def test_only_a_tensor_that_nothing_else_refers_to_goes_without_a_copy(backend):
    torch = pytest.importorskip("torch")
    kept = torch.zeros(250, device="cuda" if backend == "cuda" else "cpu")
    np.save("in", noise(1000))
    for function, is_copied in [
        (lambda: kept + 1, False),
        (kept.detach, True),
        (lambda: kept[:], True),
        (lambda: torch.from_dlpack(kept), True),
    ]:
        made = []

        def note(chunk, function=function, made=made):
            result = function()
            made.append(result.data_ptr())
            return result

        results = list(pull("cudachunkfilesrc location=in.npy", SMALL_CHUNKS, note))
        assert ([result.data_ptr for result in results] != made) == is_copied


# Groups and neighbours


def test_it_gets_so_many_items_with_those_neighbours_that_there_are():
    seen = []
    apply(np.arange(25), step(lambda t: seen.append(values(t)[[0, -1]].tolist()), 10, 2, 7))
    assert seen == [[0, 16], [8, 24], [18, 24]]


@pytest.mark.parametrize("seed", range(25))
def test_chunks_leave_no_seams(seed):
    rng = np.random.default_rng(seed)
    length, chunk, items, before, after = (int(n) for n in rng.choice([1, 2, 7, 30, 200], 5))
    before, after = (int(n * rng.integers(2)) for n in (before, after))
    x = noise((length, 3), "i4", seed)
    function = on_values(lambda v: moving_sum(v, before, after))
    grouped = step(function, items if seed % 3 else None, before, after)
    result = apply(x, f"cudaupload chunk-size={12 * chunk}", grouped)
    assert np.array_equal(result, moving_sum(x, before, after))


@pytest.mark.parametrize("length", [3, 41, 43, 44, 1001])
@pytest.mark.parametrize("change", [lambda x: x[::4], lambda x: x.repeat(3)])
def test_neighbours_are_trimmed_from_a_result_of_another_rate(change, length):
    x = noise(length, "i4")
    function = on_values(lambda v: change(moving_sum(v, 4, 4)))
    assert np.array_equal(apply(x, step(function, 40, 4, 4)), change(moving_sum(x, 4, 4)))


@pytest.mark.parametrize("seed", range(60))
def test_a_decimated_result_is_right_or_else_refused(seed):
    rng = np.random.default_rng(seed)
    each = int(rng.choice([2, 3, 4, 64]))
    items, before, after = (int(each * rng.integers(least, 5)) for least in (1, 0, 0))
    x = np.arange(rng.integers(items + after, 5 * (items + after)))
    function = on_values(lambda v: v[::each])
    assert np.array_equal(apply(x, step(function, items, before, after)), x[::each])
    with fails("neighbours cannot be told"):
        apply(np.arange(9999), step(function, items, before, after + int(rng.integers(1, each))))


def test_a_result_without_its_edges_is_refused():
    with fails("neighbours cannot be told"):
        apply(noise(100), step(on_values(lambda x: x[1:-1]), 10, 2, 2))


@pytest.mark.parametrize("options", [{}, {"items": 7}, {"items": 7, "before": 9, "after": 2}])
def test_working_in_place_changes_no_neighbour_and_no_other_branch(options):
    def negate(chunk):
        array = values(chunk)
        if chunk.device is None:
            array = np.ctypeslib.as_array(
                (ctypes.c_float * len(chunk)).from_address(chunk.data_ptr)
            )
        array *= -1
        return chunk

    x = noise(2000)
    np.save("in", x)
    save = "cudadownload ! cudachunkfilesink location={}.npy"
    run(
        f"cudachunkfilesrc location=in.npy ! {SMALL_CHUNKS} ! tee name=t",
        step(negate, **options),
        f"{save.format('negated')} t. ! queue ! {save.format('same')}",
    )
    assert np.array_equal(np.load("negated.npy"), -x)
    assert np.array_equal(np.load("same.npy"), x)


@pytest.mark.parametrize("options", [{"items": 0}, {"before": -1}, {"after": 2**31}])
def test_counts_are_checked(options):
    with pytest.raises(ValueError, match=f"{next(iter(options))} must be from"):
        step(print, **options)


def test_a_call_must_fit_the_device():
    with fails("Lower items"):
        apply(noise((2, 10_000)), step(print, 2**31 - 1))


# Times and media


@pytest.mark.parametrize("pixels", ["RGB", "BGRx", "GRAY8", "GRAY16_LE", "GBR", "Y444_10LE"])
@pytest.mark.parametrize("options", [{}, {"items": 3, "before": 1, "after": 1}])
def test_video_stays_video_with_its_times(pixels, options):
    frames = list(pull(pictures(7, pixels)))
    halved = step(on_values(lambda x: x // 2), **options)
    results = list(pull(pictures(7, pixels), "cudaupload", halved, "cudadownload"))
    assert [t.timestamps for t in results] == [t.timestamps for t in frames]
    assert {t.sample.get_buffer().duration for t in results} == {40_000_000}
    assert caps_of(results[0]) == caps_of(frames[0])
    assert np.array_equal(results, np.array(frames) // 2)


def test_a_frame_may_change_its_size_or_come_back_alone_or_become_a_tensor():
    def first(function):
        return next(pull(pictures(2), "cudaupload", on_values(function), "cudadownload"))

    assert "width=(int)19, height=(int)10" in caps_of(first(lambda x: x[:, 1::2, ::2]))
    assert caps_of(first(lambda x: x[0])) == caps_of(first(lambda x: x))
    assert first(lambda x: x[..., 0] / 2).shape == (21, 37)


@pytest.mark.parametrize("upload", ["", "cudaupload"])
def test_a_converter_gives_it_rgb(upload):
    source = "videotestsrc pattern=red num-buffers=1 ! video/x-raw,format=I420 ! videoconvert"
    seen = []
    run(source, upload, lambda chunk: seen.append(values(chunk)[0, 0, 0].tolist()))
    assert np.allclose(seen, [[255, 0, 0]], atol=3)


def test_an_encoder_can_follow():
    needs("pngenc")
    image = pytest.importorskip("PIL.Image")
    run(
        pictures(1),
        "cudaupload",
        on_values(lambda x: 255 - x),
        "cudadownload ! pngenc ! filesink location=out.png",
    )
    assert np.array_equal(image.open("out.png"), 255 - np.asarray(next(pull(pictures(1)))))


@pytest.mark.parametrize(
    ("function", "items", "channels", "rate"),
    [
        (lambda x: x // 2, None, 2, 8000),
        (lambda x: x[:, 0], None, 1, 8000),
        (lambda x: x[::2], 100, 2, 4000),
    ],
)
def test_audio_stays_audio(function, items, channels, rate):
    source = f"audiotestsrc num-buffers=5 samplesperbuffer=333 ! {audio(rate=8000, channels=2)}"
    run(
        source,
        "cudaupload",
        step(on_values(function), items),
        "cudadownload ! wavenc ! filesink location=out.wav",
    )
    expected = function(np.concatenate(list(pull(source))))
    with wave.open("out.wav") as file:
        assert (file.getnchannels(), file.getframerate()) == (channels, rate)
        assert file.readframes(10_000) == expected.tobytes()


def test_planar_audio_comes_as_frames():
    source = (
        "audiotestsrc num-buffers=3 ! audio/x-raw,format=F32LE,channels=3,layout=non-interleaved"
    )
    seen = np.concatenate(list(pull(source, "cudaupload", step(lambda t: t, 700), "cudadownload")))
    assert seen.shape == (3072, 3)
    assert np.array_equal(seen, np.concatenate(list(pull(source))))


def test_groups_have_the_times_of_their_first_items():
    np.save("in", noise(1000))
    source = f"cudachunkfilesrc location=in.npy ! {SMALL_CHUNKS} rate=100"
    results = list(pull(source, step(lambda t: t, 300, before=5)))
    assert [t.timestamps for t in results] == [(n * 10**9,) for n in (0, 3, 6, 9)]
    assert "rate=(double)100" in caps_of(results[0])


@pytest.mark.parametrize(("items", "sizes"), [(None, [4, 4, 2]), (3, [3, 3, 3, 1])])
def test_a_batch_keeps_what_it_knows_of_its_frames(items, sizes):
    means = step(on_values(lambda x: x.mean(axis=(2, 3))), items)
    results = list(pull(pictures(10), "cudaupload ! cudachunktensor batch=4", means))
    assert [t.shape for t in results] == [(size, 3) for size in sizes]
    assert [n for t in results for n in t.numbers] == list(range(10))
    assert [n for t in results for n in t.timestamps] == [40_000_000 * n for n in range(10)]


def test_media_that_are_no_array_are_refused():
    with fails("audioconvert"):
        run(f"audiotestsrc num-buffers=1 ! {audio('S24LE')} ! cudaupload", print)


# Errors and threads


def test_its_exception_comes_with_its_traceback_after_the_chunks_before():
    def divide(chunk):
        calls.append(chunk.shape)
        return values(chunk) * (1 // (len(calls) - 3))

    got, calls = [], []
    np.save("in", noise(2000))
    with pytest.raises(ZeroDivisionError) as caught:
        got.extend(pull("cudachunkfilesrc location=in.npy", SMALL_CHUNKS, divide, "cudadownload"))
    assert traceback.extract_tb(caught.tb)[-1].name == "divide"
    assert (len(got), len(calls)) == (2, 3)


def test_a_failure_leaves_no_file(tmp_path):
    with pytest.raises(KeyError):
        run(
            pictures(3),
            "cudaupload",
            lambda t: {}[0],
            "cudadownload ! cudachunkfilesink location=out.npy",
        )
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("function", "kind", "text"),
    [
        (lambda t: [1], TypeError, "must return a DLPack tensor or None, not list"),
        (lambda t: np.array(["a"]), TypeError, "result has the type <U1"),
        (lambda t: np.ones((2, 0)), gstcudachunk.Error, "axis of length 0"),
        (
            lambda t: np.ones(len(t)) if len(t) == 250 else np.ones((1, 2)),
            gstcudachunk.Error,
            "changed",
        ),
    ],
)
def test_a_wrong_result_is_refused(function, kind, text):
    with pytest.raises(kind, match=text):
        apply(noise(300), SMALL_CHUNKS, function)


def test_it_keeps_one_thread_and_sees_the_context_of_its_caller():
    variable, local, seen = contextvars.ContextVar("variable"), threading.local(), []
    variable.set("set")

    def count(chunk):
        local.calls = getattr(local, "calls", 0) + 1
        seen.append((local.calls, variable.get()))

    threads = threading.active_count()
    apply(noise(750), SMALL_CHUNKS, count)
    assert seen == [(1, "set"), (2, "set"), (3, "set")]
    assert threading.active_count() <= threads


def test_it_may_call_apply_itself():
    x = noise(1000)
    assert np.array_equal(apply(x, SMALL_CHUNKS, lambda t: apply(t, "cudachunkscale")), x * 2)


# Whole lines


def test_run_gives_the_statistics_of_each_stage(backend):
    def denoise(chunk):
        return values(chunk) * 2

    h5py, zarr = pytest.importorskip("h5py"), pytest.importorskip("zarr")
    x = noise((40, 5, 10))
    with h5py.File("scan.h5", "w") as file:
        file["scan"] = x
    stats = run(
        f"cudachunkfilesrc location=scan.h5 ! {SMALL_CHUNKS}",
        denoise,
        denoise,
        "cudadownload name=down ! cudachunkfilesink location=clean.zarr",
    )
    assert np.array_equal(zarr.open("clean.zarr"), x * 4)
    assert list(stats) == ["cudachunkupload0", "denoise", "denoise-2", "down"]
    assert {(s.backend, s.chunks, s.bytes) for s in stats.values()} == {(backend, 8, x.nbytes)}


def test_a_function_on_the_host_adds_only_its_own_statistics(backend):
    np.save("in", noise(1000))
    stats = run("cudachunkfilesrc location=in.npy", np.negative, "cudaupload ! fakesink")
    backends = [(name, each.backend) for name, each in stats.items()]
    assert backends == [("negative", "host"), ("cudachunkupload0", backend)]


def test_a_line_may_be_linked_late():
    write_wav("in.wav", noise((800, 1), "i2"))
    stats = run("filesrc location=in.wav ! decodebin ! cudaupload", lambda chunk: None)
    assert stats["lambda"].bytes == 1600


def test_the_bar_counts_the_file(capsys):
    np.save("in", noise(5000))
    run("cudachunkfilesrc location=in.npy ! cudaupload ! fakesink", progress=True)
    assert "20.0k/20.0k" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("steps", "text"),
    [
        (["videotestsrc ! cudaupload"], "no sink"),
        (["cudaupload ! fakesink"], "no source"),
        ([print, "fakesink"], "no source"),
        (["videotestsrc ! appsink"], "pull"),
        (["audiotestsrc ! fakesink fakesink name=lost"], "Nothing is linked to lost"),
        ([], "cannot be built"),
    ],
)
def test_a_line_that_would_never_end_is_refused(steps, text):
    with pytest.raises(gstcudachunk.Error, match=text):
        run(*steps)


def test_a_slice_after_a_function_counts_its_results():
    np.save("in", np.arange(1000))
    halved = step(on_values(lambda x: x[::2]), 10)
    results = pull(
        "cudachunkfilesrc location=in.npy ! cudaupload",
        halved,
        "cudachunkview index=:100 ! cudadownload",
    )
    assert np.array_equal(np.concatenate(list(results)), np.arange(0, 200, 2))


def in_shards(count, *steps, location="out-%d.npy"):
    for k in range(count):
        source = f"cudachunkfilesrc location=in.npy shard={k}/{count} ! {SMALL_CHUNKS}"
        run(source, *steps, f"cudadownload ! cudachunkfilesink location={location} run=one")
    return location.endswith(".npy") and np.concatenate(
        [np.load(location % k) for k in range(count)]
    )


@pytest.mark.parametrize(
    "steps",
    [
        [on_values(lambda x: x.astype("f8")[:, :1])],
        [on_values(lambda x: x[x[:, 0] > 0])],
        [step(on_values(lambda x: moving_sum(x, 9, 4)), None, 9, 4)],
        [step(on_values(lambda x: x - x.max()), 64, 3, 70)],
        [step(on_values(lambda x: x.max(axis=0, keepdims=True)), 64)],
        [
            "cudachunkfir taps=1,2,3",
            step(on_values(lambda x: moving_sum(x, 2, 0)), 50, 2),
            "cudachunkfir taps=3,2,1",
        ],
    ],
)
def test_shards_joined_equal_one_run(steps):
    x = noise((1000, 2))
    np.save("in", x)
    expected = apply(x, *steps)
    for count in (1, 3, 7):
        assert np.array_equal(in_shards(count, *steps), expected), count


def test_shards_write_one_zarr_array():
    zarr = pytest.importorskip("zarr")
    x = noise((1000, 2))
    np.save("in", x)
    in_shards(
        3,
        step(on_values(lambda v: moving_sum(v, 2, 2).astype("f8")), None, 2, 2),
        location="out.zarr",
    )
    assert np.array_equal(zarr.open("out.zarr"), moving_sum(x, 2, 2))


def test_a_shard_refuses_a_count_that_later_stages_did_not_plan_for():
    np.save("in", noise(1000))
    with fails("planned for as many"):
        source = "cudachunkfilesrc location=in.npy shard=1/2 ! cudaupload"
        run(
            source, on_values(lambda x: x[::2]), "cudachunkfir taps=1,2,3 ! cudadownload ! fakesink"
        )
