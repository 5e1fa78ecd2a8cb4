"""A line to its end."""

import collections
import contextlib
import itertools
import string
from collections.abc import Callable, Iterator

from . import _line
from ._element import BYTES, TIME, Element, Stats
from ._errors import Error
from ._named_arrays import Arrays
from ._pipeline import WAIT, Line, Pipeline
from ._step import AnyStep


def run(*steps: AnyStep, arrays: Arrays | None = None, progress: bool = False) -> dict[str, Stats]:
    """Plays a line to its end.

    Args:
        *steps: parts of a launch line from its source to its sink, and functions, as for `apply`.
            A line that ends with a function needs no sink.
        arrays: as for `apply`.
        progress: shows a tqdm bar.

    Returns:
        What each stage has done, in the order of the line. The keys are the names of elements and
        functions, or else as "cudachunkupload0".

    Raises:
        Error: if the line cannot be built, or in a child forked after a line has played.
        PipelineError: for an element's error. A function's exception is raised as it is.
    """
    line = Line().then(*steps)
    if steps and not isinstance(steps[-1], str):
        line = line.then("fakesink async=false enable-last-sample=false")
    pipeline = Pipeline(line, arrays)
    _check_ends(pipeline)
    with pipeline.playing(), _bar(pipeline) if progress else contextlib.nullcontext(None) as update:
        while not pipeline.poll(WAIT):
            if update:
                update()
        pipeline.raise_failure()
    return _stats_of(pipeline, line)


def _check_ends(pipeline: Pipeline) -> None:
    """A line that fails one of these would wait for ever."""
    if not pipeline.is_sink:
        raise Error("The line has no sink. End it with one, as cudachunkfilesink, or use pull().")
    if not pipeline.is_source:
        raise Error(
            "The line has no source. Start it with one, as cudachunkfilesrc, or use apply()."
        )
    if pipeline.of_type("GstAppSrc") or pipeline.of_type("GstAppSink"):
        raise Error("Nothing would serve the line's appsrc or appsink. Use apply() or pull().")
    if not any(element.links_later() for element in pipeline.elements):
        for element in filter(Element.lacks_input, pipeline.elements):
            raise Error(f"Nothing is linked to {element.name}. Is a ! missing before it?")


def _stats_of(pipeline: Pipeline, line: Line) -> dict[str, Stats]:
    """GStreamer numbers the elements of the whole process, so they are numbered again."""
    numbers: dict[str, Iterator[int]] = collections.defaultdict(itertools.count)
    named = _line.names(line.text)
    stats = {}
    for stage in pipeline.elements:
        if not stage.is_stage or line.is_added(stage.name):
            continue
        stem = stage.name.rstrip(string.digits)
        stats[stage.name if stage.name in named else f"{stem}{next(numbers[stem])}"] = stage.stats()
    return stats


@contextlib.contextmanager
def _bar(pipeline: Pipeline) -> Iterator[Callable[[], None]]:
    from tqdm.auto import tqdm  # It takes longer to import than a small line does to run.

    source = next(element for element in pipeline.elements if element.is_source)
    with tqdm(unit="B", unit_scale=True) as bar:

        def update() -> None:
            done, total = source.place(BYTES)
            # A demuxer reads its file where it likes, so the source cannot tell how far that is.
            if not done and (time := pipeline.place(TIME))[0]:
                bar.unit = "s"
                bar.total, bar.n = time[1] and time[1] / 1e9, time[0] / 1e9
            elif bar.unit == "B":
                bar.total, bar.n = total, done
            bar.update(0)

        yield update
        update()
        bar.n = bar.total or bar.n
