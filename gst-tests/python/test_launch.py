"""gst-launch-1.0 ends after an error, however early that comes."""

import os
import shutil
import subprocess

import numpy as np
import pytest
from pipelines import PATIENCE, needs, pictures

pytestmark = pytest.mark.usefixtures("host", "in_folder")

STOPPING = "Stopping because of the error above"


def errors_before_the_main_loop(line):
    """Feeds the line three bytes, too late for their error to count as a failed start."""
    delay = shutil.which("liblate-main-loop.so", os.R_OK)
    if delay is None:
        pytest.skip("needs a build with tests")
    variables = {"LD_PRELOAD": delay}
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    command = ["gst-launch-1.0", *line.split()]
    with subprocess.Popen(command, env=os.environ | variables, text=True, **pipes) as child:
        try:
            assert any("PREROLLING" in text for text in child.stdout)
            errors = child.communicate("abc", timeout=PATIENCE)[1]
        finally:
            child.kill()
    assert child.returncode == 1, errors
    return errors


@pytest.mark.parametrize("options", ["", "-e"])
def test_an_error_before_the_main_loop_ends_the_program_and_publishes_nothing(options):
    line = f"{options} fdsrc ! cudaupload ! cudadownload ! cudachunkfilesink location=out.npy"
    errors = errors_before_the_main_loop(line)
    assert errors.index("3 stray bytes") < errors.index(STOPPING)
    assert errors.count(STOPPING) == 1
    assert os.listdir() == []


@pytest.mark.parametrize(
    "ours",
    [
        "audiotestsrc ! cudaupload ! fakesink",
        "audiotestsrc ! cudachunkfilesink location=out.npy",
        "appsrc ! cudachunkbatch size=8 ! fakesink",
        "cudachunkfilesrc location=in.npy ! fakesink",
        "cudachunkvideosrc uris=in.avi ! fakesink",
    ],
)
def test_so_does_that_of_another_plugin_beside_any_of_our_elements(ours):
    np.save("in", np.ones(4))
    if "in.avi" in ours:
        needs("jpegenc", "avimux", "uridecodebin")
        clip = f"{pictures(2, 'I420', 32, 32)} ! jpegenc ! avimux ! filesink location=in.avi"
        subprocess.run(["gst-launch-1.0", "-q", *clip.split()], check=True)
    errors = errors_before_the_main_loop(f"fdsrc ! identity error-after=1 ! fakesink {ours}")
    assert errors.index("Failed after iterations") < errors.index(STOPPING)


def test_an_error_that_the_program_has_noticed_is_not_followed_by_ours():
    # Only the running main loop starts a live source.
    line = "audiotestsrc is-live=true ! cudaupload ! identity error-after=1 ! fakesink"
    ended = subprocess.run(
        ["gst-launch-1.0", *line.split()], capture_output=True, text=True, timeout=PATIENCE
    )
    assert "Failed after iterations" in ended.stderr
    assert STOPPING not in ended.stderr
