"""gstcudachunk.apply, with an element and with a function, against CuPy's one line.

Prints GB/s of those three, and the milliseconds of a small array. Each is a median.
"""

import statistics
import time
from collections.abc import Callable

import cupy
import gstcudachunk
import numpy as np
import torch

TOTAL = 1 << 30  # float32 values
SMALL = 250_000
SCALE = "cudachunkscale factor=2"


def seconds_of(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def main() -> None:
    x = torch.rand(TOTAL, device="cuda").cpu().numpy().copy()
    out = np.empty_like(x)
    expected = torch.from_numpy(x) * 2
    jobs: list[Callable[[], object]] = [
        lambda: gstcudachunk.apply(x, SCALE, out=out),
        lambda: gstcudachunk.apply(x, lambda chunk: torch.from_dlpack(chunk) * 2, out=out),
        lambda: cupy.asnumpy(cupy.asarray(x) * 2, out=out),
    ]
    for job in jobs:
        out.fill(np.nan)
        job()
        if not torch.equal(torch.from_numpy(out), expected):
            raise SystemExit("An output is wrong")
    for times in zip(*([seconds_of(job) for job in jobs] for _ in range(5)), strict=True):
        print(x.nbytes / statistics.median(times) / 1e9)

    if not np.array_equal(gstcudachunk.apply(x[:SMALL], SCALE), expected[:SMALL]):
        raise SystemExit("The small output is wrong")
    calls = [seconds_of(lambda: gstcudachunk.apply(x[:SMALL], SCALE)) for _ in range(51)]
    print(statistics.median(calls) * 1e3)


if __name__ == "__main__":
    main()
