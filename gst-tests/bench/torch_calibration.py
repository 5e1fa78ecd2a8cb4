"""The calibration line in eager PyTorch, on 1 GiB of uint16 that is already on the device.

Prints GB/s of input plus output for the faster of two ways to write it, as a median of five runs.
"""

import statistics
from collections.abc import Callable

import torch

SHAPE = (128, 2048, 2048)
K = 0.5


def rate(calibrate: Callable[[], torch.Tensor]) -> float:
    rates = []
    for _ in range(6):
        start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
        start.record()
        result = calibrate()
        end.record()
        end.synchronize()
        rates.append(2 * result.nbytes / start.elapsed_time(end) / 1e6)
    return float(statistics.median(rates[1:]))


def main() -> None:
    x = torch.randint(0, 1 << 15, SHAPE, dtype=torch.int16, device="cuda").view(torch.uint16)
    dark, gain = (torch.rand(SHAPE[1:], device="cuda") for _ in range(2))
    as_written = rate(lambda: ((x.float() - dark) * gain * K).half())
    in_place = rate(lambda: x.float().sub_(dark).mul_(gain * K).half())
    print(max(as_written, in_place))


if __name__ == "__main__":
    main()
