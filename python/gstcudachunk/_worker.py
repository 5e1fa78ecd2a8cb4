"""The thread that calls a function for its stage. plugins/python/calls.hpp says why it has one."""

import atexit
import contextlib
import contextvars
import ctypes
import sys
import threading

import numpy as np

from ._buffers import export, gpu_of, native_values, plain, to_host
from ._element import Element
from ._frameworks import CallerState, loaded, owns_its_memory, plain_capsule
from ._native import call, library, own
from ._step import Step
from ._tensor import Tensor

# The program's end waits so many seconds for a function that is still at work.
_LAST_WAIT = 5


class _Thread(threading.Thread):
    def cancel(self) -> None:
        """Ends it at the next line of Python that it runs."""
        if self.ident is not None and self.is_alive():
            ident, exception = ctypes.c_ulong(self.ident), ctypes.py_object(SystemExit)
            ctypes.pythonapi.PyThreadState_SetAsyncExc(ident, exception)


@atexit.register
def _end_all() -> None:
    """Python would end such a thread inside PyTorch's C++, and that aborts the process."""
    for thread in threading.enumerate():
        if isinstance(thread, _Thread):
            thread.cancel()
            thread.join(_LAST_WAIT)


class Worker:
    def __init__(self, step: Step, element: Element) -> None:
        self._function = step.function
        self._element = element
        self._thread: _Thread | None = None
        self._exception: BaseException | None = None

    def start(self) -> None:
        """The function gets this thread's context variables, and its modes of PyTorch."""
        thread = _Thread(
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

    def cancel(self) -> None:
        if self._thread is not None:
            self._thread.cancel()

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
                    self._call(chunk, stream.value)
                    del chunk  # While the stage is busy, rather than while it waits.
                except BaseException as exception:
                    self._exception = _with_hint(exception)
                    library.cudachunk_python_return_nothing(self._element, True)

    def _call(self, chunk: Tensor, stream: int | None) -> None:
        result = self._function(chunk)
        # A function that can still reach its result's memory may write to it again while later
        # stages read it. The stage then takes a copy.
        unshared = object()
        is_given_away = sys.getrefcount(result) <= sys.getrefcount(unshared) and owns_its_memory(
            result
        )
        if capsule := plain_capsule(result, chunk.device, stream):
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


def _with_hint(exception: BaseException) -> BaseException:
    """PyTorch says "must be Tensor, not Tensor". Exceptions take notes from Python 3.11 on."""
    if (
        isinstance(exception, TypeError)
        and "Tensor" in str(exception)
        and hasattr(exception, "add_note")
    ):
        exception.add_note(
            "A function gets a gstcudachunk.Tensor. Pass it through torch.from_dlpack."
        )
    return exception
