"""What a Python user writes instead: three PyTorch streams over pinned memory.

Prints GB/s for chunks of 1 MiB and of 4 MiB, each the median of five runs.
"""

import statistics
import time

import torch

TOTAL = 1 << 28  # float32 values
DEPTH = 4  # chunks in flight


def stream(source: torch.Tensor, result: torch.Tensor, chunk: int) -> float:
    up, compute, down = (torch.cuda.Stream() for _ in range(3))
    slots = [(torch.empty(chunk, device="cuda"), torch.cuda.Event()) for _ in range(DEPTH)]
    start = time.perf_counter()
    for index, at in enumerate(range(0, TOTAL, chunk)):
        slot, done = slots[index % DEPTH]
        done.synchronize()
        with torch.cuda.stream(up):
            slot.copy_(source[at : at + chunk], non_blocking=True)
        compute.wait_stream(up)
        with torch.cuda.stream(compute):
            slot.mul_(2)
        down.wait_stream(compute)
        with torch.cuda.stream(down):
            result[at : at + chunk].copy_(slot, non_blocking=True)
        done.record(down)
    torch.cuda.synchronize()
    return float(source.nbytes / (time.perf_counter() - start) / 1e9)


def main() -> None:
    values = torch.rand(TOTAL, device="cuda")
    source = torch.empty(TOTAL, pin_memory=True).copy_(values)
    result = torch.empty(TOTAL, pin_memory=True)
    for size in (1 << 20, 4 << 20):
        result.fill_(float("nan"))
        rates = [stream(source, result, size // 4) for _ in range(6)]
        if not torch.equal(result.cuda(), values * 2):
            raise SystemExit("PyTorch's output is wrong")
        print(statistics.median(rates[1:]))


if __name__ == "__main__":
    main()
