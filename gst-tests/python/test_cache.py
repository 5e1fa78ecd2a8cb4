"""What a process keeps for its next pipeline."""

import gc
import threading

import gstcudachunk
import numpy as np
import pytest
from pipelines import arrays, joined

pytestmark = pytest.mark.usefixtures("in_folder")

MIB = 1 << 20


@pytest.fixture
def samples(in_folder):
    values = np.random.default_rng(1).standard_normal(4 * MIB, np.float32).view(np.complex64)
    np.save("in.npy", values)
    return values


def powers(size, gain=1):
    line = (
        f"cudachunkfilesrc location=in.npy ! cudaupload ! cudachunkfft size={size} "
        f'! cudachunkmap expr="norm(x) * k" params="k={gain}" ! cudadownload'
    )
    return joined(line)


def test_later_pipelines_give_the_same_whatever_came_before(backend, samples):
    gstcudachunk.empty_cache()
    first = powers(1024)
    expected = abs(np.fft.fft(samples.reshape(-1, 1024))) ** 2
    np.testing.assert_allclose(first, expected, rtol=1e-3, atol=1e-2)
    powers(512)
    np.testing.assert_array_equal(powers(1024, gain=2), 2 * first)

    done = threading.Event()

    def keep_emptying():
        while not done.wait(0.001):
            gstcudachunk.empty_cache()

    emptier = threading.Thread(target=keep_emptying)
    emptier.start()
    try:
        np.testing.assert_array_equal(powers(1024), first)
    finally:
        done.set()
        emptier.join()


def test_the_cache_is_bounded_and_can_be_emptied(gpu):
    for mib in (40, 48, 56, 64, 72, 80, 96):
        arrays(
            f"fakesrc num-buffers=2 sizetype=fixed sizemax={mib * MIB} filltype=zero "
            f"! cudaupload chunk-size={mib * MIB} ! cudadownload"
        )
    gc.collect()
    assert 128 * MIB < gstcudachunk.empty_cache() <= 256 * MIB
    assert gstcudachunk.empty_cache() == 0
