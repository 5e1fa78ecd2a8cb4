"""What the chunked CuPy scripts share: 16 threads that read ahead into pinned memory."""

import os
import statistics
import time
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

import cupy as cp
import cupyx
import numpy as np

SLICE = 2 << 20
AHEAD = 4


class Reader:
    def __init__(self, path: str, chunk: int, offset: int = 0) -> None:
        self.file = os.open(path, os.O_RDONLY)
        self.offset = offset
        self.size = os.path.getsize(path) - offset
        self.chunk = chunk
        self.ring = [cupyx.empty_pinned(chunk, np.uint8) for _ in range(AHEAD)]
        self.threads = ThreadPoolExecutor(16)
        self.upload = cp.cuda.Stream(non_blocking=True)
        self.raw = [cp.empty(chunk, cp.uint8) for _ in range(2)]

    def read(self, index: int) -> list[Future[int]]:
        to = self.ring[index % AHEAD]
        start = self.offset + index * self.chunk
        return [
            self.threads.submit(os.preadv, self.file, [to[at : at + SLICE]], start + at)
            for at in range(0, self.chunk, SLICE)
        ]

    def chunks(self) -> Iterator[tuple[Any, Any]]:
        """Yields each chunk's bytes on the device, and an event to record once they are read."""
        count = self.size // self.chunk
        reads = deque(self.read(index) for index in range(AHEAD))
        consumed = [cp.cuda.Event() for _ in self.raw]
        for index in range(count):
            for read in reads.popleft():
                read.result()
            # The copy overlaps the kernels of the chunk before.
            raw = self.raw[index % 2]
            self.upload.wait_event(consumed[index % 2])
            raw.set(self.ring[index % AHEAD], self.upload)
            self.upload.synchronize()
            if index + AHEAD < count:
                reads.append(self.read(index + AHEAD))
            yield raw, consumed[index % 2]

    def rate(self, run: Callable[[], object], before: Callable[[], object] = object) -> float:
        """GB/s, as a median of five. `before` is not timed."""
        rates = []
        for _ in range(5):
            before()
            start = time.perf_counter()
            run()
            rates.append(self.size / (time.perf_counter() - start) / 1e9)
        return statistics.median(rates)
