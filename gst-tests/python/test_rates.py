"""A stream's rate: where it comes from, the times that follow from it, and audio out."""

import json
import wave
from pathlib import Path

import numpy as np
import pytest
from gi.repository import Gst
from pipelines import (
    NO_WARNINGS,
    PATIENCE,
    audio,
    launch,
    needs,
    noise,
    pictures,
    read,
    refusal,
    saved,
    warns,
)

pytestmark = [pytest.mark.usefixtures("backend", "in_folder"), NO_WARNINGS]


def rest_of(sink):
    return list(iter(lambda: sink.emit("try-pull-sample", PATIENCE * Gst.SECOND), None))


def samples_of(line):
    pipeline = Gst.parse_launch(f"{line} ! cudadownload ! appsink name=sink sync=false")
    pipeline.set_state(Gst.State.PLAYING)
    samples = rest_of(pipeline.get_by_name("sink"))
    pipeline.set_state(Gst.State.NULL)
    assert samples
    return samples


def assert_timed(samples, rate, item_bytes, first=0):
    """Returns the number of the item after the last."""
    for sample in samples:
        buffer = sample.get_buffer()
        assert sample.get_segment().format == Gst.Format.TIME
        assert sample.get_caps().get_structure(0).get_value("rate") == pytest.approx(rate, 1e-15)
        assert abs(buffer.pts - first / rate * Gst.SECOND) <= 2
        first += buffer.get_size() // item_bytes
        if sample is not samples[-1]:
            assert abs(buffer.pts + buffer.duration - first / rate * Gst.SECOND) <= 2
    return first


@pytest.mark.parametrize(
    ("chain", "rate", "item_bytes", "count"),
    [
        ("identity", 1000.5, 4, 9000),
        ("cudachunkmap expr=complex(x,1)", 1000.5, 8, 9000),
        ("cudachunkfir taps=1,2 decimate=7 method=fft", 1000.5 / 7, 4, 1286),
        ("cudachunkresample up=3 down=2 ! cudachunkiir a=1,0.5", 1500.75, 4, 13500),
        ("cudachunkfft size=8 hop=5 center=true", 200.1, 40, 1801),
        (
            "cudachunkfft size=8 hop=4 ! cudachunkfft size=8 hop=4 inverse=true overlap=true",
            1000.5,
            4,
            9000,
        ),
        ("cudachunkview index=4000:", 1000.5, 4, 9000),
    ],
)
@pytest.mark.parametrize("shards", [1, 3])
def test_times_follow_from_the_rate(chain, rate, item_bytes, count, shards):
    noise(9000).tofile("in")
    first = 4000 if "4000" in chain else 0
    for shard in range(shards):
        source = f"cudachunkfilesrc location=in shard={shard}/{shards}"
        line = f"{source} ! cudaupload rate=1000.5 chunk-size=1000 ! {chain}"
        first = assert_timed(samples_of(line), rate, item_bytes, first)
    assert first == count


def test_a_branch_that_another_widens_keeps_its_times():
    noise(900).tofile("in")
    line = (
        "cudachunkfilesrc location=in shard=1/3 ! cudaupload rate=100 ! tee name=t "
        "t. ! cudachunkfir taps=1,2,3 ! cudadownload ! fakesink async=false t."
    )
    assert assert_timed(samples_of(line), 100, 4, 300) == 600


def test_sigmf_has_a_rate_that_the_property_must_not_contradict():
    fields = {"core:datatype": "cf32_le", "core:sample_rate": 2.4e6, "core:version": "1.2.0"}
    Path("in.sigmf-meta").write_text(json.dumps({"global": fields, "captures": []}))
    noise(900, "c8").tofile("in.sigmf-data")
    line = "cudachunkfilesrc location=in.sigmf-meta ! cudaupload chunk-size=800"
    assert assert_timed(samples_of(line), 2.4e6, 8) == 900
    assert launch(f"{line} rate=2400000 ! fakesink") is None
    assert "rate=2000 contradicts the input, whose rate is 2400000" in launch(
        f"{line} rate=2000 ! fakesink"
    )


def test_the_rate_counts_items():
    np.save("in", noise((100, 6)))
    line = "cudachunkfilesrc location=in.npy ! cudaupload dims=2,6 rate=25 chunk-size=99"
    assert assert_timed(samples_of(line), 25, 48) == 50


@pytest.mark.parametrize(
    ("unit", "place"), [(Gst.Format.TIME, 3 * Gst.SECOND), (Gst.Format.BYTES, 1200)]
)
def test_a_file_with_a_rate_has_a_duration_and_seeks(unit, place):
    noise(1000).tofile("in")
    pipeline = Gst.parse_launch(
        "filesrc location=in ! cudaupload rate=100 chunk-size=400 ! cudachunkmap expr=i ! "
        "cudadownload ! appsink name=sink sync=false"
    )
    pipeline.set_state(Gst.State.PAUSED)
    pipeline.get_state(PATIENCE * Gst.SECOND)
    assert pipeline.query_duration(Gst.Format.TIME) == (True, 10 * Gst.SECOND)
    seeking = Gst.Query.new_seeking(Gst.Format.TIME)
    assert pipeline.query(seeking)
    assert seeking.parse_seeking()[1:] == (True, 0, 10 * Gst.SECOND)
    assert pipeline.seek_simple(unit, Gst.SeekFlags.FLUSH, place)
    pipeline.set_state(Gst.State.PLAYING)
    samples = rest_of(pipeline.get_by_name("sink"))
    pipeline.set_state(Gst.State.NULL)
    assert assert_timed(samples, 100, 4, 300) == 1000
    assert np.frombuffer(samples[0].get_buffer().extract_dup(0, 4), "f4") == 300


@pytest.mark.parametrize(("shard", "first"), [("0/1", 0), ("1/2", 350)])
def test_items_keep_their_numbers_after_a_seek_behind_a_slice(shard, first):
    noise(1000).tofile("in")
    pipeline = Gst.parse_launch(
        f"cudachunkfilesrc location=in shard={shard} ! cudaupload rate=3e9 ! "
        "cudachunkview index=300: ! cudachunkmap expr=i ! cudadownload ! appsink name=sink"
    )
    pipeline.set_state(Gst.State.PAUSED)
    pipeline.get_state(PATIENCE * Gst.SECOND)
    assert pipeline.seek_simple(Gst.Format.BYTES, Gst.SeekFlags.FLUSH, 4 * 11)
    pipeline.set_state(Gst.State.PLAYING)
    (sample,) = rest_of(pipeline.get_by_name("sink"))
    pipeline.set_state(Gst.State.NULL)
    result = np.frombuffer(sample.get_buffer().extract_dup(0, 9999), "f4")
    assert np.array_equal(result, np.arange(first + 11, 700))


def test_a_parser_counts_by_its_own_rate():
    needs("audiorate")
    noise(8000).tofile("in")
    line = (
        "cudachunkfilesrc location=in ! cudaupload rate=1000 chunk-size=8000 ! cudadownload ! "
        "rawaudioparse pcm-format=f32le num-channels=1 sample-rate=8000 ! audiorate"
    )
    assert launch(f"{line} ! filesink location=out") is None
    assert Path("out").read_bytes() == Path("in").read_bytes()


def test_video_keeps_its_rate_as_a_tensor():
    chain = "cudachunkmap expr=x type=float32 ! cudachunkresample rate=50"
    assert saved(f"{pictures(4, 'GRAY8')} ! cudaupload ! {chain}").shape == (8, 21, 37)


def test_zipping_different_rates_gets_a_warning():
    np.save("in", noise(9))
    other = "cudachunkfilesrc location=in.npy ! cudaupload rate=2 ! z.sink_1"
    with warns("their rates are 1 and 2"):
        read("in.npy", "rate=1", f"z.sink_0 {other} cudachunkzip name=z expr=a+b")


@pytest.mark.parametrize(
    ("chain", "expected"),
    [
        ("cudachunkmap expr=rate", 50),
        ("cudachunkresample down=4 ! cudachunkmap expr=rate", 12.5),
        ("cudachunkmap expr=rate params=rate=7", 7),
        ("cudachunkmap expr=rate arrays=rate=three.npy", 3),
        ("cudachunkmap expr=1 ! cudachunkmap expr=x[-rate/10] edge=nearest", 1),
    ],
)
def test_expressions_read_the_rate(chain, expected):
    np.save("in", noise(40))
    np.save("three", 3.0)
    assert set(read("in.npy", "rate=50", chain)) == {expected}


@pytest.mark.parametrize(("shape", "kind"), [((900,), "i2"), ((900, 2), "i2"), ((900, 5), "i4")])
def test_tensors_leave_as_audio(shape, kind):
    x = noise(shape, kind)
    np.save("in", x)
    line = "cudachunkfilesrc location=in.npy ! cudaupload rate=8000 ! cudadownload"
    assert launch(f"{line} ! audioconvert ! audio/x-raw ! filesink location=raw") is None
    assert Path("raw").read_bytes() == x.tobytes()
    assert launch(f"{line} ! audioconvert ! audio/x-raw,channels=1 ! fakesink") is None
    if x[0].size > 2:
        return  # The module wave cannot read the header for so many.
    assert launch(f"{line} ! wavenc ! filesink location=out.wav") is None
    with wave.open("out.wav") as file:
        assert (file.getframerate(), file.getnchannels()) == (8000, x[0].size)
        assert file.readframes(999) == x.tobytes()


def test_audio_keeps_its_rate_as_a_tensor():
    line = (
        f"audiotestsrc num-buffers=3 ! {audio('F32LE', 44100)} ! cudaupload ! "
        "cudachunkmap expr=complex(x,0) ! cudachunkresample down=8 ! cudachunkmap expr=real(x) ! "
        "cudachunkresample rate=16000 ! cudadownload ! wavenc ! filesink location=out.wav"
    )
    assert launch(line) is None
    assert Path("out.wav").read_bytes()[24:28] == (16000).to_bytes(4, "little")


@pytest.mark.parametrize(
    ("upload", "text"),
    [
        ("", "The stream has no rate. Set rate on cudaupload"),
        ("rate=8000.5", "the stream's is 8000.5"),
        ("rate=8000 type=complex64", "Audio is real"),
        ("rate=8000 type=float16", "No audio has that type"),
        ("rate=8000 dims=2,2", "one axis at most"),
    ],
)
def test_what_cannot_be_audio_says_why(upload, text):
    noise(8).tofile("in")
    assert text in launch(
        f"filesrc location=in ! cudaupload {upload} ! cudadownload ! audioconvert ! fakesink"
    )


@pytest.mark.parametrize(
    ("line", "text"),
    [
        ("rate=-1", "rate=-1 is out of range"),
        ("rate=inf", "not a finite number"),
        ("! cudachunkmap expr=x*rate", "Column 3 of expr: the stream has no rate"),
    ],
)
def test_bad_settings_are_named(line, text):
    np.save("in", noise(9))
    assert text in refusal(f"cudaupload {line}")
