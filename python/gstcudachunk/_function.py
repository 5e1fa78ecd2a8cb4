"""A Python function as a stage."""

import contextlib
import contextvars
import ctypes
import dataclasses
import itertools
import operator
import re
import sys
import threading
from collections.abc import Callable
from typing import Any

import numpy as np

from ._buffers import export, gpu_of, native_values, plain, to_host
from ._element import Element
from ._frameworks import CallerState, loaded, plain_capsule
from ._native import call, library, own
from ._tensor import Tensor

Function = Callable[[Tensor], Any]

_MOST_ITEMS = 2**31 - 1


@dataclasses.dataclass(frozen=True)
class Step:
    """A function with the items that it is to get. `step` makes one."""

    function: Function
    items: int | None = None
    before: int = 0
    after: int = 0

    def name(self, taken: set[str]) -> str:
        """For its element: the function's own, in letters that a line can hold."""
        own_name = getattr(self.function, "__name__", type(self.function).__name__)
        stem = re.sub(r"\W", "", own_name, flags=re.ASCII) or "function"
        names = itertools.chain([stem], (f"{stem}-{number}" for number in itertools.count(2)))
        return next(name for name in names if name not in taken)


def step(function: Function, items: int | None = None, before: int = 0, after: int = 0) -> Step:
    """A step that gives `function` so many items at a time, with their neighbours.

    What it makes of the neighbours is trimmed from its result, so chunks leave no seams. At the
    stream's two ends it gets only the neighbours that there are, and so treats those edges as it
    would in one call on everything.

    Args:
        function: gets a `Tensor` whose first axis counts items. With neighbours it returns as many
            items as it gets; or, if `items` is set, K for each, or one for every K.
        items: in each call but the last, without neighbours. None gives it each chunk as it comes.
        before: neighbours before those.
        after: neighbours after them.
    """
    if not callable(function):
        raise TypeError(f"step() needs a function, not {type(function).__name__}.")
    return Step(
        function,
        None if items is None else _count("items", items, 1),
        _count("before", before, 0),
        _count("after", after, 0),
    )


def _count(name: str, value: int, least: int) -> int:
    if not least <= operator.index(value) <= _MOST_ITEMS:
        raise ValueError(f"{name} must be from {least} to {_MOST_ITEMS}, not {value}.")
    return operator.index(value)


class Worker:
    """The thread that serves a stage's calls. plugins/python/calls.hpp says why it has one."""

    def __init__(self, step: Step, element: Element) -> None:
        self._function = step.function
        self._element = element
        self._thread: threading.Thread | None = None
        self._exception: BaseException | None = None

    def start(self) -> None:
        """The function gets this thread's context variables, and its modes of PyTorch."""
        thread = threading.Thread(
            target=contextvars.copy_context().run,
            args=(self._serve, CallerState()),
            name=self._element.name,
            daemon=True,
        )
        thread.start()
        self._thread = thread

    def stop(self, patience: float) -> None:
        """A call that takes longer than so many seconds is left to end by itself."""
        library.cudachunk_python_close_calls(self._element)
        if self._thread is not None and self._thread is not threading.current_thread():
            self._thread.join(patience)

    def take_exception(self) -> BaseException | None:
        exception, self._exception = self._exception, None
        return exception

    def _serve(self, caller: CallerState) -> None:
        gpu, stream = ctypes.c_int(), ctypes.c_void_p()
        entered = None
        with contextlib.ExitStack() as modes, contextlib.ExitStack() as streams:
            caller.enter_modes(modes)
            while sample := library.cudachunk_python_next_call(self._element, gpu, stream):
                try:
                    chunk = Tensor._of(own(sample), gpu.value)
                    # The function itself may have imported a framework.
                    if stream.value and entered != (stream.value, loaded()):
                        entered = (stream.value, loaded())
                        streams.close()
                        caller.enter_stream(streams, gpu.value, stream.value)
                    self._call(chunk, stream.value, entered[1][0] if entered else None)
                    del chunk  # While the stage is busy, rather than while it waits.
                except BaseException as exception:
                    self._exception = exception
                    library.cudachunk_python_return_nothing(self._element, True)

    def _call(self, chunk: Tensor, stream: int | None, torch: Any) -> None:
        """`torch` is the module if its current stream is `stream`."""
        result = self._function(chunk)
        # A function that keeps its result, or what that is a view of, may write to it again while
        # later stages still read it. The stage then takes a copy.
        unshared = object()
        is_given_away = result is chunk or (
            sys.getrefcount(result) <= sys.getrefcount(unshared)
            and getattr(result, "_base", None) is None
            and getattr(result, "base", None) is None
        )
        if capsule := torch and plain_capsule(torch, result, chunk.device):
            call(library.cudachunk_python_return, self._element, capsule, is_given_away)
            return
        if isinstance(result, np.ndarray | np.generic):
            result = native_values(result, "The function's result")
        elif result is not None and not hasattr(result, "__dlpack__"):
            raise TypeError(
                f"The function {self._element.name} must return a DLPack tensor or None, not "
                f"{type(result).__name__}."
            )
        if result is None or tuple(getattr(result, "shape", ()))[:1] == (0,):
            library.cudachunk_python_return_nothing(self._element, False)
            return
        gpu = gpu_of(result)
        if gpu not in (None, chunk.device):
            result, gpu = to_host(result), None
        export(
            plain(result),
            None if gpu is None else stream,
            lambda capsule: call(
                library.cudachunk_python_return, self._element, capsule, is_given_away
            ),
        )
