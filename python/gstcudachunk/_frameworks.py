"""What the stage of a function must know of PyTorch and CuPy."""

import contextlib
import sys
from typing import Any, NamedTuple

import numpy as np


class _Stream(NamedTuple):
    handle: int

    def __cuda_stream__(self) -> tuple[int, int]:
        return 0, self.handle


def loaded() -> tuple[Any, Any]:
    """PyTorch and CuPy, each None unless the program has imported it."""
    return sys.modules.get("torch"), sys.modules.get("cupy")


def owns_its_memory(array: Any) -> bool:
    """Whether no other array refers to that memory. False if nobody can tell."""
    torch, cupy = loaded()
    if torch and type(array) is torch.Tensor and array.layout is torch.strided:
        count_users = getattr(torch._C, "_storage_Use_Count", None)
        storage = array.untyped_storage()
        # Only memory that PyTorch has allocated can be resized. `storage` is the second user.
        return bool(count_users and storage.resizable() and count_users(storage._cdata) == 2)
    if cupy and type(array) is cupy.ndarray:
        return array.base is None and type(array.data.mem).__name__ == "PooledMemory"
    return isinstance(array, np.ndarray) and array.flags.owndata


def plain_capsule(tensor: Any, gpu: int | None, stream: int | None) -> object:
    """That of an ordinary tensor of PyTorch's, if its current stream is this one; else None.

    `__dlpack__` would take longer than many a function does.
    """
    torch, _ = loaded()
    is_plain = (
        torch
        and type(tensor) is torch.Tensor
        and tensor.get_device() == gpu
        and hasattr(torch._C, "_cuda_getCurrentRawStream")
        and torch._C._cuda_getCurrentRawStream(gpu) == stream
        and tensor.layout is torch.strided
        and tensor.is_contiguous()
        and tensor.numel()
        and not (tensor.is_conj() or tensor.is_neg())
    )
    if not is_plain:
        return None
    return torch.utils.dlpack.to_dlpack(tensor.detach() if tensor.requires_grad else tensor)


class CallerState:
    """Made on the caller's thread. Its members enter contexts on the function's."""

    def __init__(self) -> None:
        torch, cupy = loaded()
        self._modes = _torch_modes(torch) if torch else []
        # What the caller has enqueued on these, such as the making of weights, comes before any
        # call. Nobody knows the stage's GPU yet, and asking for a stream starts no context.
        gpus = torch.cuda.device_count() if torch and torch.cuda.is_initialized() else 0
        self._torch_streams = [torch.cuda.current_stream(gpu) for gpu in range(gpus)]
        self._cupy_stream = None
        if cupy:
            with contextlib.suppress(cupy.cuda.runtime.CUDARuntimeError):  # There is no GPU.
                self._cupy_stream = cupy.cuda.get_current_stream()

    def enter_modes(self, stack: contextlib.ExitStack) -> None:
        for mode in self._modes:
            stack.enter_context(mode)

    def enter_stream(self, stack: contextlib.ExitStack, gpu: int, handle: int) -> None:
        torch, cupy = loaded()
        if torch and torch.cuda.is_available():
            stream = torch.cuda.ExternalStream(handle, gpu)
            stack.enter_context(torch.cuda.stream(stream))
            if self._torch_streams:
                stream.wait_stream(self._torch_streams[gpu])
        if cupy:
            stack.enter_context(cupy.cuda.Device(gpu))
            # CuPy 14 has replaced the one by the other.
            if hasattr(cupy.cuda.Stream, "from_external"):
                stream = cupy.cuda.Stream.from_external(_Stream(handle))
            else:
                stream = cupy.cuda.ExternalStream(handle, gpu)
            stack.enter_context(stream)
            if self._cupy_stream is not None and self._cupy_stream.device_id in (gpu, -1):
                stream.wait_event(self._cupy_stream.record())


def _torch_modes(torch: Any) -> list[contextlib.AbstractContextManager[Any]]:
    modes: list[contextlib.AbstractContextManager[Any]] = [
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
