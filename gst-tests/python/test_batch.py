"""cudachunkbatch: many sources in one stream of batches."""

import contextlib

import gstcudachunk
import numpy as np
import pytest
from frames import each, levels, random_frames, raw_source, sample_of, values
from gi.repository import Gst, GstBase
from pipelines import NO_WARNINGS, PATIENCE, eventually, fails, launch, pictures, warns

pytestmark = [pytest.mark.usefixtures("backend", "in_folder"), NO_WARNINGS]

FITTED = "size=12x10 fit=pad"
GRAY = "video/x-raw,format=GRAY8,width=4,height=4"


def line_of(sources, properties):
    branches = (f"{source} ! cudaupload ! b.sink_{n}" for n, source in sources.items())
    return f"{' '.join(branches)} cudachunkbatch name=b {properties}"


@pytest.fixture
def sources():
    yuv = raw_source("c", random_frames(11, 16, 16)) + " ! videoconvert ! video/x-raw,format=NV12"
    return {
        0: raw_source("a", random_frames(7, 9, 21)),
        5: raw_source("b", random_frames(2, 30, 8, 4), "RGBA", "framerate=7/1"),
        2: yuv,
        3: raw_source("d", random_frames(4, 5, 5, 1), "GRAY8"),
    }


def test_files_lose_no_frame_and_keep_their_order(sources):
    line = line_of(sources, f"{FITTED} batch=5 layout=nhwc scale=1")
    batches = list(gstcudachunk.pull(line))
    assert [len(batch) for batch in batches] == [5, 5, 5, 5, 4]
    frames, origins = (
        np.concatenate([values(b) for b in batches]),
        np.array(each(batches, "sources")),
    )
    for n, source in sources.items():
        expected = levels(source, f"{FITTED} channels=3")
        assert np.array_equal(frames[origins == n], expected)
        assert np.array(each(batches, "numbers"))[origins == n].tolist() == [*range(len(expected))]
    assert np.array(each(batches, "timestamps"))[origins == 5].tolist() == [0, 10**9 // 7]
    assert each(batches, "placements")[1][-2:] == (8, 30)
    assert each(gstcudachunk.pull(line), "sources") == origins.tolist()


def test_the_batches_are_saved_as_frames(sources):
    assert not launch(
        f"{line_of(sources, f'{FITTED} batch=5')} ! cudadownload ! "
        "cudachunkfilesink location=out.npy"
    )
    assert np.load("out.npy").shape == (24, 3, 10, 12)


def test_clips_are_consecutive_frames_of_one_source(sources):
    with warns("Source 5 is left out: its 2 frames"):
        batches = list(
            gstcudachunk.pull(line_of(sources, f"{FITTED} clip=3 batch=4 layout=nhwc scale=1"))
        )
    assert [batch.shape for batch in batches] == [(4, 3, 10, 12, 3), (2, 3, 10, 12, 3)]
    expected = {n: levels(source, f"{FITTED} channels=3") for n, source in sources.items()}
    clips = np.concatenate([values(batch) for batch in batches])
    for clip, source, numbers, times in zip(
        clips, *(each(batches, name) for name in ("sources", "numbers", "timestamps")), strict=True
    ):
        assert numbers[0] % 3 == 0
        assert np.array_equal(clip, expected[source][numbers[0] : numbers[0] + 3])
        assert times == tuple(40_000_000 * number for number in numbers)


def test_without_a_size_another_one_ends_a_batch():
    line = line_of({0: pictures(1, width=8), 1: pictures(3, width=4)}, "batch=2")
    assert [batch.shape for batch in gstcudachunk.pull(line)] == [
        (1, 3, 21, 8),
        (2, 3, 21, 4),
        (1, 3, 21, 4),
    ]


class Rig:
    """A batcher whose appsrcs come and go."""

    def __init__(self, properties, after):
        self.pipeline = Gst.parse_launch(
            f"cudachunkbatch name=b size=2x2 type=uint8 {properties} ! {after} ! "
            "appsink name=sink sync=false async=false"
        )
        self.batcher, self.sink = map(self.pipeline.get_by_name, ("b", "sink"))

    def add(self, live):
        branch = Gst.parse_bin_from_description(
            f"appsrc name=src is-live={live} format=time "
            f"min-latency={PATIENCE * 9 * Gst.SECOND} ! cudaupload max-delay=0",
            True,
        )
        self.pipeline.add(branch)
        branch.get_static_pad("src").link(self.batcher.request_pad_simple("sink_%u"))
        branch.sync_state_with_parent()
        return branch

    def remove(self, branch):
        pad = branch.get_static_pad("src").get_peer()
        branch.set_state(Gst.State.NULL)
        self.batcher.release_request_pad(pad)
        self.pipeline.remove(branch)

    @staticmethod
    def push(branch, *grays):
        for gray in grays:
            branch.get_by_name("src").emit("push-sample", sample_of(np.full(16, gray, "u1"), GRAY))

    def pull(self):
        sample = self.sink.emit("try-pull-sample", PATIENCE * Gst.SECOND)
        batch = gstcudachunk.from_sample(sample)
        return list(zip(batch.sources, values(batch).reshape(len(batch), -1)[:, 0], strict=True))

    def pull_frames(self, count):
        frames = []
        while len(frames) < count:
            frames += self.pull()
        return frames


def has_frame(branch):
    return GstBase.AggregatorPad.has_buffer(branch.get_static_pad("src").get_peer())


@contextlib.contextmanager
def rig_of(properties, *lives, after="identity"):
    rig = Rig(properties, after)
    branches = [rig.add(live) for live in lives]
    rig.pipeline.set_state(Gst.State.PLAYING)
    try:
        yield rig, *branches
    finally:
        rig.pipeline.set_state(Gst.State.NULL)


@pytest.mark.parametrize(
    ("properties", "lives"),
    [("", (True, True)), ("", (True, False)), ("force-live=true", (False, False))],
)
def test_a_stalled_live_source_holds_up_no_other(properties, lives):
    """The sources' own latency is far beyond the test's patience."""
    with rig_of(f"batch=4 {properties}", *lives) as (rig, stalled, busy):
        rig.push(busy, *range(6))
        assert rig.pull_frames(6) == [(1, n) for n in range(6)]
        rig.push(stalled, 9)
        assert rig.pull() == [(0, 9)]


def test_later_stages_do_not_make_a_short_batch_wait():
    with rig_of("batch=4", True, after="cudachunkreduce op=max axes=1") as (rig, camera):
        for count in (4, 1, 3, 4, 2):
            rig.push(camera, *range(count))
            assert rig.pull_frames(count) == [(0, n) for n in range(count)]


def test_a_source_that_cannot_tell_its_latency_holds_up_no_other():
    with rig_of("batch=4", True) as (rig, camera):
        absent = Gst.ElementFactory.make("cudachunkupload")
        rig.pipeline.add(absent)
        absent.link(rig.batcher)
        absent.sync_state_with_parent()
        rig.push(camera, 1)
        assert rig.pull() == [(0, 1)]


def test_a_busy_source_starves_no_other():
    with rig_of("batch=1", True, True) as (rig, busy, other):
        rig.push(other, 0)
        assert rig.pull() == [(1, 0)]
        # The batcher stands still in its next push, until both have frames waiting.
        held = []
        out = rig.batcher.get_static_pad("src")
        kinds = Gst.PadProbeType.BLOCK | Gst.PadProbeType.BUFFER
        probe = out.add_probe(kinds, lambda *_: held.append(1) or Gst.PadProbeReturn.OK)
        rig.push(busy, *range(200))
        assert eventually(lambda: held)
        rig.push(other, 7)
        assert eventually(lambda: has_frame(other))
        out.remove_probe(probe)
        assert (1, 7) in rig.pull_frames(3)


def test_sources_come_and_go_and_a_released_pad_keeps_its_frame():
    with rig_of("batch=1", False, False) as (rig, leaving, staying):
        rig.push(leaving, 1)
        assert eventually(lambda: has_frame(leaving))
        rig.remove(leaving)
        coming = rig.add(False)
        rig.push(staying, 2, 4)
        rig.push(coming, 3)
        coming.get_by_name("src").emit("end-of-stream")
        assert rig.pull_frames(4) == [(0, 1), (1, 2), (2, 3), (1, 4)]
        staying.get_by_name("src").emit("end-of-stream")
        assert eventually(lambda: rig.sink.props.eos)


@pytest.mark.parametrize("live", [False, True])
def test_a_batch_leaves_when_its_last_source_does(live):
    with rig_of("batch=4 max-delay=-1", live) as (rig, branch):
        for source in range(2):
            seen = []
            pad = branch.get_static_pad("src").get_peer()
            pad.props.emit_signals = True
            pad.connect("buffer-consumed", lambda *_, to=seen: to.append(1))
            rig.push(branch, 1, 2)
            assert eventually(lambda to=seen: len(to) == 2)
            rig.remove(branch)
            assert rig.pull() == [(source, 1), (source, 2)]
            branch = rig.add(live)


def test_a_gap_passes_its_sources_turn():
    with rig_of("batch=2", False, False) as (rig, sparse, busy):
        rig.push(sparse, 1)
        rig.push(busy, 2, 3, 4)
        assert rig.pull() == [(0, 1), (1, 2)]
        for time in (1, 2):
            assert sparse.get_static_pad("src").push_event(Gst.Event.new_gap(time, 1))
        assert rig.pull() == [(1, 3), (1, 4)]


def test_the_latency_is_the_sources_and_the_delay():
    with rig_of("max-delay=5", True) as (rig, _):
        query = Gst.Query.new_latency()
        assert rig.batcher.get_static_pad("src").query(query)
        assert query.parse_latency()[:2] == (True, PATIENCE * 9 * Gst.SECOND + 5)


def test_a_seek_starts_all_sources_again():
    pipeline = Gst.parse_launch(
        f"{line_of({0: pictures(50), 1: pictures(50)}, 'batch=3')} ! "
        "appsink name=sink sync=false max-buffers=1"
    )
    pipeline.set_state(Gst.State.PAUSED)
    pipeline.get_state(PATIENCE * Gst.SECOND)
    assert pipeline.seek_simple(Gst.Format.TIME, Gst.SeekFlags.FLUSH, Gst.SECOND)
    pipeline.set_state(Gst.State.PLAYING)
    batch = gstcudachunk.from_sample(pipeline.get_by_name("sink").emit("pull-sample"))
    pipeline.set_state(Gst.State.NULL)
    assert batch.timestamps == (10**9, 10**9, 1_040_000_000)


def test_an_error_follows_the_frames_before_it_and_no_file_is_made():
    line = line_of({0: pictures(3, "GRAY8"), 1: pictures(3)}, "size=4 channels=1 batch=4")
    batches = []
    with fails("asks for 1 channels, but RGB has 3"):
        batches.extend(gstcudachunk.pull(line))
    assert each(batches, "sources") == [0]
    assert "RGB has 3" in launch(f"{line} ! cudadownload ! cudachunkfilesink location=out.npy")
    with pytest.raises(FileNotFoundError):
        np.load("out.npy")
