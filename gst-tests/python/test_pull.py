import os
import shutil
import signal
import threading
import time

import gstcudachunk
import numpy as np
import pytest
from pipelines import arrays, eventually, pictures

pytestmark = pytest.mark.usefixtures("host")

ENDLESS = pictures(-1) + " ! cudaupload name=endless ! cudachunktensor batch=2"
SILENT = "appsrc ! cudaupload name=endless"


def is_running():
    """The host back end names each stream's thread after its element."""
    names = []
    for thread in os.listdir("/proc/self/task"):
        try:
            with open(f"/proc/self/task/{thread}/comm") as file:
                names.append(file.read().strip())
        except OSError:
            continue
    return "endless" in names


def test_the_loop_feeds_numpy_without_a_copy():
    frames = np.stack(arrays(pictures(10)))
    batches = list(
        gstcudachunk.pull(
            pictures(10) + " ! cudaupload ! cudachunktensor batch=4 type=uint8 layout=nhwc"
        )
    )
    assert [batch.shape for batch in batches] == [(4, 21, 37, 3), (4, 21, 37, 3), (2, 21, 37, 3)]
    assert [t for batch in batches for t in batch.timestamps] == [40_000_000 * n for n in range(10)]
    assert [np.from_dlpack(batch).ctypes.data for batch in batches] == [b.data_ptr for b in batches]
    assert np.array_equal(np.concatenate([np.from_dlpack(batch) for batch in batches]), frames)


def test_keeping_many_tensors_neither_blocks_nor_changes_them():
    kept = arrays(pictures(300) + " ! cudaupload depth=1 ! cudachunktensor type=uint8 layout=nhwc")
    assert np.array_equal(np.concatenate(kept), np.stack(arrays(pictures(300))))


def test_leaving_the_loop_stops_the_pipeline():
    for batch in gstcudachunk.pull(ENDLESS):
        assert is_running()
        first = np.from_dlpack(batch)
        break
    assert eventually(lambda: not is_running())
    assert np.array_equal(first, arrays(pictures(2) + " ! cudaupload ! cudachunktensor batch=2")[0])


def test_an_exception_in_the_loop_stops_the_pipeline():
    with pytest.raises(ZeroDivisionError):
        for batch in gstcudachunk.pull(ENDLESS):
            len(batch) // 0
    assert eventually(lambda: not is_running())


def test_a_wait_releases_the_gil_and_ctrl_c_ends_it():
    def interrupt():
        eventually(is_running)
        os.kill(os.getpid(), signal.SIGINT)

    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)
    thread = threading.Thread(target=interrupt)
    with pytest.raises(KeyboardInterrupt):
        tensors = gstcudachunk.pull(SILENT)
        thread.start()
        next(tensors)
    thread.join()
    signal.signal(signal.SIGINT, earlier)
    assert eventually(lambda: not is_running())


def test_an_error_is_raised_after_the_data_before_it(tmp_path):
    (tmp_path / "in").write_bytes(np.arange(1000, dtype="<f4").tobytes() + b"x")
    got = []
    with pytest.raises(
        gstcudachunk.PipelineError, match="up: The input ended with 1 stray byte"
    ) as caught:
        for chunk in gstcudachunk.pull(
            f"filesrc location={tmp_path}/in ! cudaupload name=up chunk-size=400"
        ):
            got.append(np.from_dlpack(chunk))
    assert caught.value.element == "up"
    assert np.array_equal(np.concatenate(got), np.arange(1000))


@pytest.mark.parametrize(
    ("line", "text"),
    [
        ("filesrc location=/no/such/file ! cudaupload", "/no/such/file"),
        ("videotestsrc ! identity error-after=3 ! cudaupload", "Failed after iterations"),
        ("videotestsrc ! cudaupload ! cudachunktensor batch=0", "batch=0 is out of range"),
        ("videotestsrc ! nosuchelement", 'no element "nosuchelement"'),
        ("videotestsrc ! tee name=t ! appsink t. ! appsink", "2 appsinks"),
        ("videotestsrc ! fakesink", "cannot be built"),
        ("", "cannot be built"),
    ],
)
def test_failures_become_exceptions(line, text):
    with pytest.raises(gstcudachunk.Error, match=text):
        list(gstcudachunk.pull(line))


@pytest.mark.parametrize(
    "end", ["", " !", " ! appsink", " ! tee name=t ! queue ! fakesink t. ! queue\n"]
)
def test_a_line_may_end_in_several_ways(end):
    assert len(arrays(pictures(7) + " ! cudaupload" + end)) == 7


def test_python_may_end_with_everything_still_alive(program):
    source = f"""
import gstcudachunk, numpy
loop = gstcudachunk.pull({ENDLESS!r})
batch = next(loop)
kept = numpy.from_dlpack(batch), batch.__dlpack__(), gstcudachunk.to_sample(numpy.ones(3))
print(len(batch))
"""
    assert program(source) == "2\n"


def test_the_example_runs(program):
    with open(shutil.which("batches.py", mode=os.R_OK)) as example:
        assert (
            program(example.read())
            .splitlines()[-1]
            .startswith("(8, 3, 224, 224) from 1066666666 ns")
        )


@pytest.mark.parametrize("chain", ["queue", "cudaupload ! cudachunktensor batch=4 ! cudadownload"])
def test_a_slow_loop_gets_what_was_in_flight_at_an_error_upstream(chain):
    times = []
    with pytest.raises(gstcudachunk.PipelineError):
        for batch in gstcudachunk.pull(f"{pictures(20)} ! identity error-after=11 ! {chain}"):
            times += batch.timestamps
            time.sleep(0.02)
    assert len(times) == 10


def test_an_error_in_another_branch_ends_an_endless_loop():
    line = "fakesrc ! identity error-after=3 ! fakesink async=false "
    line += f"{pictures(-1)} ! appsink sync=false"
    with pytest.raises(gstcudachunk.PipelineError):
        for _ in zip(range(5000), gstcudachunk.pull(line), strict=False):
            time.sleep(0.001)


def test_a_forked_child_ends_and_is_told_to_spawn(program, backend):
    output = program("""
import os, sys, gstcudachunk
line = "videotestsrc ! video/x-raw,format=RGB,height=8 ! cudaupload ! cudachunkscale"
held = gstcudachunk.pull(line)
tensor = next(held)
for attempt in (lambda: None, lambda: gstcudachunk.pull(line), lambda: next(held)):
    if (child := os.fork()) == 0:
        try:
            attempt()
        except gstcudachunk.Error as error:
            print("spawn" in str(error))
        sys.exit(0)
    print(os.waitpid(child, 0)[1], flush=True)
print(len(next(held)))
""")
    assert output.split() == ["0", "True", "0", "True", "0", "8"]


def test_an_error_is_raised_though_another_module_loaded_the_cpp_library_first(program):
    source = """if True:
        import scipy.signal, gstcudachunk
        try:
            next(iter(gstcudachunk.pull("fakesrc ! cudaupload ! cudachunkmap expr=x+")))
        except gstcudachunk.PipelineError as error:
            print(error)
    """
    assert "of expr" in program(source)
