"""apply, run and pull in threads, in other processes, and under Ctrl-C."""

import concurrent.futures
import socket
import subprocess
import sys
from pathlib import Path

import gstcudachunk
import numpy as np
import pytest
from pipelines import noise, values

pytestmark = pytest.mark.usefixtures("backend", "in_folder")


def script(source, *launcher):
    """Spawned workers import their program again, so it must be a file."""
    Path("job.py").write_text(source)
    ended = subprocess.run(
        [sys.executable, *launcher, "job.py"], capture_output=True, text=True, timeout=240
    )
    assert ended.returncode == 0, ended.stderr
    return ended.stdout


def test_threads_get_their_own_results():
    def job(k):
        x = noise(5000, seed=k)
        steps = ["cudaupload chunk-size=999 ! cudachunkmap expr=x+k", lambda t: values(t) * k]
        return np.array_equal(
            gstcudachunk.apply(x, *steps, arrays={"k": np.float32(k)}), (x + k) * k
        )

    with concurrent.futures.ThreadPoolExecutor(8) as pool:
        assert all(pool.map(job, range(40)))


def test_threads_may_make_the_first_calls_together():
    output = script("""
import concurrent.futures, gstcudachunk, numpy
with concurrent.futures.ThreadPoolExecutor(8) as pool:
    print(sum(pool.map(lambda k: gstcudachunk.apply([k], "cudachunkscale", lambda t: t), range(8))))
""")
    assert output == "[56]\n"


def test_a_forked_child_is_told_to_spawn():
    output = script("""
import os, gstcudachunk
gstcudachunk.apply([1], lambda chunk: chunk)
for attempt in (lambda: gstcudachunk.apply([1]), lambda: gstcudachunk.run("fakesrc ! fakesink")):
    if (child := os.fork()) == 0:
        try:
            attempt()
        except gstcudachunk.Error as error:
            print("spawn" in str(error))
        raise SystemExit
    print(os.waitpid(child, 0)[1], flush=True)
""")
    assert output.split() == ["True", "0", "True", "0"]


@pytest.mark.parametrize(
    "call",
    [
        "apply(itertools.repeat(numpy.ones(1000)), lambda chunk: started.set())",
        "apply(numpy.ones(1000), stuck)",
        "run('videotestsrc ! cudaupload', lambda chunk: started.set())",
        "run('videotestsrc ! cudaupload', stuck, 'cudadownload ! cudachunkfilesink location=x')",
        "pull('videotestsrc ! cudaupload', stuck).__next__()",
    ],
)
def test_ctrl_c_stops_a_call_and_waits_for_no_function(call):
    output = script(f"""
import itertools, os, signal, threading, gstcudachunk, numpy
signal.signal(signal.SIGINT, signal.default_int_handler)
started, release = threading.Event(), threading.Event()
def stuck(chunk):
    started.set()
    release.wait()
threading.Thread(target=lambda: started.wait() and os.kill(os.getpid(), signal.SIGINT)).start()
try:
    gstcudachunk.{call}
except KeyboardInterrupt:
    print(gstcudachunk.apply([1], "cudachunkscale"))
release.set()
""")
    assert output == "[2]\n"
    assert [path.name for path in Path().iterdir()] == ["job.py"]


def test_ctrl_c_is_never_lost_in_a_finaliser():
    output = script("""
import itertools, random, signal, warnings, gstcudachunk, numpy
warnings.simplefilter("ignore")
signal.signal(signal.SIGALRM, signal.default_int_handler)
random.seed(1)
gstcudachunk.apply([1])
for _ in range(100):
    try:
        signal.setitimer(signal.ITIMER_REAL, random.uniform(0.01, 0.02))
        gstcudachunk.apply(itertools.repeat(numpy.ones(10), 20_000), "cudachunkreduce op=sum")
        print("lost")
    except KeyboardInterrupt:
        pass
""")
    assert output == ""


def test_python_ends_well_while_pytorch_works_for_a_function():
    pytest.importorskip("torch")
    output = script("""
import os, signal, gstcudachunk, torch
signal.signal(signal.SIGINT, signal.default_int_handler)
def busy(chunk):
    os.kill(os.getpid(), signal.SIGINT)
    while True:
        torch.ones(500, 500) @ torch.ones(500, 500)
try:
    gstcudachunk.apply([1], busy)
except KeyboardInterrupt:
    print("stopped")
""")
    assert output == "stopped\n"


def test_dask_maps_blocks_on_a_local_cluster():
    pytest.importorskip("distributed")
    output = script("""
import dask.array, distributed, gstcudachunk, numpy
if __name__ == "__main__":
    x = numpy.arange(6000.0).reshape(-1, 3)
    blocks = dask.array.from_array(x, (250, 3))
    steps = "cudachunkmap expr=x-dark", gstcudachunk.step(lambda chunk: chunk, 100, 2)
    options = dict(n_workers=2, threads_per_worker=2, dashboard_address=None, host="127.0.0.1")
    with distributed.LocalCluster(**options) as cluster, distributed.Client(cluster):
        y = blocks.map_blocks(gstcudachunk.apply, *steps, arrays={"dark": x[1]}, meta=x[:0])
        print(y.dtype, numpy.array_equal(y.compute(), x - x[1]))
        try:
            blocks.map_blocks(gstcudachunk.apply, "cudachunkfir name=f", dtype=float).compute()
        except gstcudachunk.PipelineError as error:
            print(error.element)
""")
    assert output == "float64 True\nf\n"


def test_spawned_workers_of_a_data_loader_read_their_shards():
    pytest.importorskip("torch")
    np.save("in", np.arange(1000.0))
    output = script("""
import gstcudachunk, torch
class Shards(torch.utils.data.IterableDataset):
    def __iter__(self):
        worker = torch.utils.data.get_worker_info()
        source = f"cudachunkfilesrc location=in.npy shard={worker.id}/{worker.num_workers}"
        steps = "cudaupload chunk-size=800", lambda t: torch.from_dlpack(t) * 2, "cudadownload"
        for chunk in gstcudachunk.pull(source, *steps):
            yield torch.from_dlpack(chunk).clone()
if __name__ == "__main__":
    gstcudachunk.apply([1])
    options = dict(num_workers=2, multiprocessing_context="spawn")
    loader = torch.utils.data.DataLoader(Shards(), None, **options)
    print(torch.cat(list(loader)).sort().values.tolist() == list(range(0, 2000, 2)))
""")
    assert output == "True\n"


def test_shards_under_torchrun_equal_one_run():
    torch = pytest.importorskip("torch")
    x = noise((1, 1, 1000), "i4").astype("f4")
    np.save("in", x.ravel())
    script(
        """
import gstcudachunk, torch
def widest(chunk):
    return torch.nn.functional.max_pool1d(torch.from_dlpack(chunk)[None], 5, 1, 2)[0]
gstcudachunk.run(
    "cudachunkfilesrc location=in.npy shard=auto ! cudaupload",
    gstcudachunk.step(widest, items=64, before=2, after=2),
    "cudadownload ! cudachunkfilesink location=out-%d.npy",
)
""",
        *"-m torch.distributed.run --nproc-per-node=3 --master-addr=127.0.0.1".split(),
        f"--master-port={free_port()}",
    )
    expected = torch.nn.functional.max_pool1d(torch.from_numpy(x), 5, 1, 2).numpy().ravel()
    assert np.array_equal(np.concatenate([np.load(f"out-{k}.npy") for k in range(3)]), expected)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]
