"""What the chunked CuPy scripts share: 16 threads that read ahead, and write behind."""

import os
import statistics
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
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
        self.results = [cupyx.empty_pinned(chunk // 8, np.float32) for _ in range(AHEAD)]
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

    def save(self, results: Iterable[Any], path: str | None) -> None:
        """Downloads arrays of float32. The threads write them, while later ones are computed."""
        out = os.open(path, os.O_WRONLY | os.O_CREAT) if path else None
        writes: list[Future[None]] = []

        def write(data: Any, place: int, copied: cp.cuda.Event) -> None:
            copied.synchronize()
            if out is not None:
                os.pwrite(out, data, place)

        place = 0
        for index, result in enumerate(results):
            if index >= AHEAD:
                writes[index - AHEAD].result()
            data = self.results[index % AHEAD][: result.size]
            result.ravel().get(out=data, blocking=False)
            copied = cp.cuda.Event(block=True)
            copied.record()
            writes.append(self.threads.submit(write, data, place, copied))
            place += data.nbytes
        for pending in writes:
            pending.result()
        if out is not None:
            os.close(out)

    def rates(self, results: Callable[[], Iterable[Any]], path: str) -> tuple[float, float]:
        """GB/s with and without saving."""
        self.save(results(), path)
        saved = self.rate(lambda: self.save(results(), path), Path(path).unlink)
        return saved, self.rate(lambda: self.save(results(), None))
