"""Files that are too large for memory are errors that name their property."""

import resource
import subprocess

import numpy as np
import pytest

pytestmark = pytest.mark.usefixtures("host")


def errors_within_2_gib(line, folder):
    ended = subprocess.run(
        ["gst-launch-1.0", "-q", *line.split()],
        cwd=folder,
        capture_output=True,
        text=True,
        timeout=120,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30)),
    )
    assert ended.returncode > 0, "It must fail, and not by a signal: " + ended.stderr
    return ended.stderr


def sparse_npy(path, shape):
    np.lib.format.open_memmap(path, "w+", "f4", shape)


@pytest.mark.parametrize(
    "rest",
    [
        "cudaupload ! cudachunkscale ! cudadownload ! fakesink",
        "tee ! cudaupload ! cudadownload ! fakesink",
    ],
)
@pytest.mark.parametrize("side", [8192, 16384])
def test_read_ahead_that_does_not_fit_is_an_error(tmp_path, rest, side):
    sparse_npy(tmp_path / "in.npy", (12, side, side))
    assert "dims" in errors_within_2_gib(f"cudachunkfilesrc location=in.npy ! {rest}", tmp_path)


def test_so_is_a_buffer_for_a_stock_source(tmp_path):
    sparse_npy(tmp_path / "in", (1 << 30,))
    line = "filesrc location=in ! cudaupload type=float32 dims=134217728 ! cudadownload ! fakesink"
    for _ in range(3):
        assert "dims" in errors_within_2_gib(line, tmp_path)


@pytest.mark.parametrize(
    ("stage", "shape", "text"),
    [
        ("cudachunkfir taps=big.npy", (1 << 30,), "taps has 1073741824 numbers"),
        ("cudachunkfir taps=big.npy", (1 << 15, 1 << 15), "taps has 32768 rows"),
        ("cudachunkmatmul matrix=big.npy", (1 << 15, 1 << 15), "The matrix has the shape"),
        ("cudachunkmatmul matrix=big.npy", (4, 1 << 28), "of matrix has the shape (4, 268435456)"),
        ("cudachunkmap expr=x*g arrays=g=big.npy", (1 << 30,), "The array 'g' has the shape"),
        ("cudachunkkernel entry=k location=big.npy", (1 << 30,), "The kernel cannot be read"),
    ],
)
def test_coefficients_are_refused_by_their_size_before_they_are_read(tmp_path, stage, shape, text):
    sparse_npy(tmp_path / "big.npy", shape)
    sparse_npy(tmp_path / "in.npy", (2, 4))
    line = f"cudachunkfilesrc location=in.npy ! cudaupload ! {stage} ! fakesink"
    assert text in errors_within_2_gib(line, tmp_path)
