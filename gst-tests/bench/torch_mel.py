"""The mel line as a chunked torchaudio script, on the float32 at 48 kHz of FOLDER/in.

    torch_mel.py FOLDER

Writes its result to FOLDER/baseline, without a header. Prints GB/s at its best chunk size, and then
the same without saving. CuPy only reads and writes for it.
"""

import os
import sys
from collections.abc import Iterator
from functools import partial
from typing import Any

import cupy as cp
import numpy as np
import torch
from cupy_reader import Reader
from scipy.signal import firwin
from torchaudio.transforms import MelSpectrogram

DOWN, SIZE, HOP = 3, 400, 160


def results(reader: Reader) -> Iterator[Any]:
    # torchaudio's Resample is this convolution, but with another filter than SciPy's.
    taps = torch.tensor(firwin(20 * DOWN + 1, 1 / DOWN, window=("kaiser", 5))).float().cuda()
    mel = MelSpectrogram(
        16000, SIZE, hop_length=HOP, n_mels=80, center=False, norm="slaney", mel_scale="slaney"
    ).cuda()
    silence = torch.zeros(10 * DOWN, device="cuda")
    held, samples = silence, None
    for index, (raw, consumed) in enumerate(reader.chunks(), 1):
        last = index * reader.chunk == reader.size
        x = torch.cat([held, torch.from_dlpack(raw.view(cp.float32)), silence[: last * 10 * DOWN]])
        consumed.record()
        y = torch.nn.functional.conv1d(x[None, None], taps[None, None], stride=DOWN)[0, 0]
        held = x[len(y) * DOWN :]
        start = y[1 : SIZE // 2 + 1].flip(0) if samples is None else samples
        y = torch.cat([start, y, *([y[-SIZE // 2 - 1 : -1].flip(0)] if last else [])])
        bands = mel(y)
        samples = y[bands.shape[1] * HOP :]
        yield cp.from_dlpack(bands.clamp_(min=1e-10).log10_().T.contiguous())


def main() -> None:
    os.chdir(sys.argv[1])
    torch.backends.cudnn.allow_tf32 = False
    readers = (Reader("in", mebibytes << 20) for mebibytes in (8, 32, 128))
    print(*np.max([reader.rates(partial(results, reader), "baseline") for reader in readers], 0))


if __name__ == "__main__":
    main()
