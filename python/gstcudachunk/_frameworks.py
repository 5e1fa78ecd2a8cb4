"""What PyTorch and CuPy keep for each thread, carried to the thread of a function."""

import contextlib
import sys
from typing import Any, NamedTuple


class _Stream(NamedTuple):
    handle: int

    def __cuda_stream__(self) -> tuple[int, int]:
        return 0, self.handle


def loaded() -> tuple[Any, Any]:
    """PyTorch and CuPy, each None unless the program has imported it."""
    return sys.modules.get("torch"), sys.modules.get("cupy")


def plain_capsule(torch: Any, tensor: Any, gpu: int | None) -> object:
    """That of an ordinary tensor on this GPU, for use on PyTorch's current stream; else None.

    `__dlpack__` would take longer than many a function does.
    """
    is_plain = (
        type(tensor) is torch.Tensor
        and tensor.get_device() == gpu
        and tensor.layout is torch.strided
        and tensor.is_contiguous()
        and tensor.numel()
        and not (tensor.is_conj() or tensor.is_neg())
    )
    return (
        torch.utils.dlpack.to_dlpack(tensor.detach() if tensor.requires_grad else tensor)
        if is_plain
        else None
    )


class CallerState:
    """Made on the caller's thread. Its members enter contexts on the function's."""

    def __init__(self) -> None:
        torch, cupy = loaded()
        self._modes: list[contextlib.AbstractContextManager[Any]] = []
        # What the caller has enqueued, such as the making of weights, comes before any call.
        self._torch_work = self._cupy_work = None
        if torch:
            self._modes = _torch_modes(torch)
            if torch.cuda.is_initialized():
                self._torch_work = torch.cuda.current_stream().record_event()
        if cupy:
            with contextlib.suppress(cupy.cuda.runtime.CUDARuntimeError):  # There is no GPU.
                self._cupy_work = cupy.cuda.get_current_stream().record()

    def enter_modes(self, stack: contextlib.ExitStack) -> None:
        for mode in self._modes:
            stack.enter_context(mode)

    def enter_stream(self, stack: contextlib.ExitStack, gpu: int, handle: int) -> None:
        torch, cupy = loaded()
        if torch and torch.cuda.is_available():
            stream = torch.cuda.ExternalStream(handle, gpu)
            stack.enter_context(torch.cuda.stream(stream))
            if self._torch_work is not None:
                stream.wait_event(self._torch_work)
        if cupy:
            stack.enter_context(cupy.cuda.Device(gpu))
            # CuPy 14 has replaced the one by the other.
            if hasattr(cupy.cuda.Stream, "from_external"):
                stream = cupy.cuda.Stream.from_external(_Stream(handle))
            else:
                stream = cupy.cuda.ExternalStream(handle, gpu)
            stack.enter_context(stream)
            if self._cupy_work is not None:
                stream.wait_event(self._cupy_work)


def _torch_modes(torch: Any) -> list[contextlib.AbstractContextManager[Any]]:
    modes = [
        torch.inference_mode(torch.is_inference_mode_enabled()),
        torch.enable_grad() if torch.is_grad_enabled() else torch.no_grad(),
    ]
    if hasattr(torch, "get_autocast_dtype"):  # From PyTorch 2.4 on.
        modes += [
            torch.autocast(device, torch.get_autocast_dtype(device))
            for device in ("cpu", "cuda")
            if torch.is_autocast_enabled(device)
        ]
    return modes
