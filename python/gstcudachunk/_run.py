"""A line to its end."""

import contextlib
from collections.abc import Callable, Iterator

from ._element import BYTES, TIME, Stats
from ._errors import Error
from ._named_arrays import Arrays
from ._pipeline import WAIT, AnyStep, Line, Pipeline


def run(*steps: AnyStep, arrays: Arrays | None = None, progress: bool = False) -> dict[str, Stats]:
    """Plays a line to its end.

    Args:
        *steps: parts of a launch line from its source to its sink, and functions, as for `apply`.
            A line that ends with a function needs no sink.
        arrays: as for `apply`.
        progress: shows a tqdm bar.

    Returns:
        What each stage has done, by the name of its element, in the order of the line.

    Raises:
        Error: if the line cannot be built, or in a child forked after a line has played.
        PipelineError: for an element's error. A function's exception is raised as it is.
    """
    line = Line().then(*steps)
    if steps and not isinstance(steps[-1], str):
        line = line.then("fakesink async=false enable-last-sample=false")
    pipeline = Pipeline(line, arrays)
    # None of these would ever end.
    if not pipeline.is_sink:
        raise Error("The line has no sink. End it with one, as cudachunkfilesink, or use pull().")
    if not pipeline.is_source:
        raise Error(
            "The line has no source. Start it with one, as cudachunkfilesrc, or use apply()."
        )
    if pipeline.of_type("GstAppSrc") or pipeline.of_type("GstAppSink"):
        raise Error("Nothing would serve the line's appsrc or appsink. Use apply() or pull().")
    with pipeline.playing(), _bar(pipeline) if progress else contextlib.nullcontext(None) as update:
        while not pipeline.poll(WAIT):
            if update:
                update()
        pipeline.raise_failure()
    return {element.name: element.stats() for element in pipeline.elements if element.is_stage}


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
