"""A line of steps, from building it to stopping it."""

import contextlib
import ctypes
import inspect
import os
import threading
import warnings
from collections.abc import Callable, Iterator
from typing import NamedTuple

from . import _line
from ._element import Element
from ._errors import Error, PipelineError, PipelineWarning
from ._loading import GET_GSTREAMER, is_forked, load, note_playing, refuse_forked
from ._named_arrays import Arrays, NamedArrays
from ._native import Owned, call, gst, library, own, own_object, take_text
from ._signatures import GError, Message
from ._step import AnyStep, Step
from ._worker import Worker

# Python handles Ctrl-C only between calls, so no wait is longer than this many nanoseconds.
WAIT = 50_000_000

# After Ctrl-C, a stop that takes longer than so many seconds goes on in the background.
_PATIENCE = 0.3

# Of GStreamer's enumerations.
_NULL, _PLAYING = 1, 4
_FAILURE = 0
_FATAL_ERRORS = 1
_EOS, _ERROR, _WARNING, _LATENCY = 1, 2, 4, 1 << 19
_NOT_FOUND = 3

# It gives the function's stage a thread of its own, so that the upload goes on meanwhile.
_QUEUE = "queue max-size-buffers=2 max-size-bytes=0 max-size-time=0 silent=true"


class Line(NamedTuple):
    """Steps as text with long names. Each function is an element in it, under its key."""

    text: str = ""
    functions: dict[str, Step] = {}  # It is never changed.

    def then(self, *steps: AnyStep) -> "Line":
        taken = {name for step in steps if isinstance(step, str) for name in _line.names(step)}
        line = self
        for step in steps:
            if isinstance(step, str):
                line = line._then_text(_line.with_long_names(step))
            elif isinstance(step, Step) or callable(step):
                line = line._then_function(step if isinstance(step, Step) else Step(step), taken)
            else:
                raise TypeError(f"A step is a string or a function, not {type(step).__name__}.")
        return line

    def _then_text(self, text: str) -> "Line":
        if "\0" in text:
            raise ValueError("A line cannot hold a null character.")
        text = text.strip().removeprefix("!").removesuffix("!").strip()
        return self._replace(text=" ! ".join(filter(None, (self.text, text))))

    def _then_function(self, step: Step, taken: set[str]) -> "Line":
        if not self.text:
            raise Error("The line cannot be built: it starts with a function, and has no source.")
        name = step.name(taken | _line.names(self.text))
        text = (
            f"{_QUEUE} ! cudachunkfunction name={name} "
            f"items={step.items or 0} before={step.before} after={step.after}"
        )
        if not _line.ends_on_device(self.text):
            upload, download = _stages_around(name)
            text = (
                f"cudachunkupload name={upload} backend=host ! {text} ! "
                f"cudachunkdownload name={download}"
            )
        return Line(f"{self.text} ! {text}", {**self.functions, name: step})

    def is_added(self, name: str) -> bool:
        """Whether that stage only serves a function, and so is unknown to the caller."""
        return any(name in _stages_around(function) for function in self.functions)


def _stages_around(function: str) -> tuple[str, str]:
    """The names of those that take data to a function on the host, and back."""
    return f"{function}:input", f"{function}:output"


class Pipeline(Element):
    """Only one thread may use it."""

    def __init__(self, line: Line, arrays: Arrays | None = None) -> None:
        refuse_forked()
        load()
        super().__init__(_parse(line))
        if not self.is_a(gst.gst_pipeline_get_type()):
            raise Error("The line cannot be built: it has only one element, or none.")
        self.elements = self.descendants()
        self._bus = own_object(gst.gst_element_get_bus(self))
        self._arrays = NamedArrays(arrays or {}, self.elements)
        self._workers = {
            name: Worker(step, self.named(name)) for name, step in line.functions.items()
        }
        self._warned: set[str] = set()
        self.started = False
        self.ended = False
        self._failure: BaseException | None = None

    def named(self, name: str) -> Element:
        return next(element for element in self.elements if element.name == name)

    def of_type(self, name: str) -> list[Element]:
        return [element for element in self.elements if element.type == name]

    @contextlib.contextmanager
    def playing(self, *inputs: object) -> Iterator[None]:
        """`inputs` are kept alive until the pipeline has stopped."""
        note_playing()
        interrupted = False
        try:
            for worker in self._workers.values():
                worker.start()
            self.started = gst.gst_element_set_state(self, _PLAYING) != _FAILURE
            if not self.started and not self.poll():
                self._end(PipelineError("The pipeline did not start, and no element said why."))
            yield
        except KeyboardInterrupt:
            interrupted = True
            raise
        finally:
            if is_forked():
                # Stopping or freeing it would wait for the parent's threads.
                ctypes.pythonapi.Py_IncRef(ctypes.py_object(self))
            elif interrupted:
                # Work that is under way, as loading a model, cannot be cut short.
                stopper = threading.Thread(target=self._stop, args=inputs, daemon=False)
                stopper.start()
                for worker in self._workers.values():
                    worker.cancel()
                stopper.join(_PATIENCE)
            else:
                self._stop()

    def resume(self, sink: Element) -> None:
        """An error during preroll leaves a sink paused, with buffers that it would not give."""
        if self.started:
            gst.gst_element_set_state(sink, _PLAYING)

    def poll(self, wait: int = 0) -> bool:
        """Empties the bus up to EOS or an error, and returns whether one has come."""
        while not self.ended and (popped := gst.gst_bus_timed_pop(self._bus, wait)):
            wait = 0
            message = own(popped)
            kind = Message.from_address(popped).type
            if kind == _EOS:
                self._end(None)
            elif kind == _ERROR:
                self._end(self._error_in(message))
            elif kind == _WARNING:
                self._warn_of(message)
            elif kind == _LATENCY:
                gst.gst_bin_recalculate_latency(self)
        return self.ended

    def poll_beside(self, sink: Element, *, took: bool) -> None:
        """The same, after a wait for an appsink that `took` something or not."""
        if not took:
            sink.wake()
        # A sink that has ended does not wait, though other branches may still run.
        self.poll(WAIT if not took and sink.get("eos", ctypes.c_int) else 0)

    def raise_failure(self) -> None:
        # Its traceback will hold this pipeline, which must not hold it in turn.
        failure, self._failure = self._failure, None
        if failure is not None:
            try:
                raise failure
            finally:
                del failure

    def _end(self, failure: BaseException | None) -> None:
        self.ended, self._failure = True, failure

    def _stop(self, *_inputs: object) -> None:
        gst.gst_element_set_state(self, _NULL)
        for worker in self._workers.values():
            worker.stop(_PATIENCE)
        self._arrays.close()

    def _error_in(self, message: Owned) -> BaseException:
        report = _Report.of(message, gst.gst_message_parse_error)
        worker = self._workers.get(report.element)
        raised = worker.take_exception() if worker else None
        text = self._arrays.named_in(str(report)) + self._arrays.hint_for(report.element)
        return raised or PipelineError(text, report.element, report.debug)

    def _warn_of(self, message: Owned) -> None:
        report = _Report.of(message, gst.gst_message_parse_warning)
        if report.text not in self._warned:
            text = self._arrays.named_in(str(report))
            warnings.warn(text, PipelineWarning, stacklevel=_levels_to_caller())
        # Each cudaupload says that there is no GPU.
        if report.code == (gst.gst_resource_error_quark(), _NOT_FOUND):
            self._warned.add(report.text)


class _Report(NamedTuple):
    element: str
    text: str
    debug: str
    code: tuple[int, int]

    @staticmethod
    def of(message: Owned, parse: Callable[..., None]) -> "_Report":
        error, debug = ctypes.POINTER(GError)(), ctypes.c_void_p()
        parse(message, ctypes.byref(error), ctypes.byref(debug))
        report = _Report(
            take_text(gst.gst_object_get_name(Message.from_address(message.address).src)),
            error.contents.message.decode(errors="replace"),
            take_text(debug.value),
            (error.contents.domain, error.contents.code),
        )
        gst.g_error_free(error)
        return report

    def __str__(self) -> str:
        # Stock elements often keep the cause in the details, after a line that locates the code.
        details = self.debug.partition("\n")[2].strip()
        return f"{self.element}: {self.text}" + (f" ({details})" if details else "")


def _parse(line: Line) -> Owned:
    if line.functions:
        library.cudachunk_python_register_function()
    try:
        built = call(gst.gst_parse_launch_full, os.fsencode(line.text), None, _FATAL_ERRORS)
    except Error as error:
        text = f"The line cannot be built: {error}"
        if "syntax error" in text:
            text += f", in: {line.text}. A value with blanks needs quotes."
        if any(f'no element "{name}"' in text for name in ("appsrc", "appsink")):
            text += f". {GET_GSTREAMER}"
        raise Error(text) from None
    return own_object(gst.gst_object_ref_sink(built))


def _levels_to_caller() -> int:
    """The stacklevel of the first frame outside the package, for the function that calls this."""
    level, frame = 0, inspect.currentframe()
    while frame and frame.f_globals.get("__name__", "").partition(".")[0] in (
        __package__,
        "contextlib",
    ):
        level, frame = level + 1, frame.f_back
    return level
