import os
import shutil
import subprocess
import sys

import gi
import numpy as np
import pytest

gi.require_versions({"Gst": "1.0", "GstBase": "1.0"})
from gi.repository import GLib, Gst  # noqa: E402
from pipelines import arrays  # noqa: E402

Gst.init([])
os.environ["ORT_DISABLE_TELEMETRY"] = "1"


def has_gpu():
    upload = Gst.parse_launch("cudachunkupload backend=cuda")
    started = upload.set_state(Gst.State.PAUSED) != Gst.StateChangeReturn.FAILURE
    upload.set_state(Gst.State.NULL)
    return started


def choose(backend, monkeypatch):
    if backend == "cuda" and not has_gpu():
        pytest.skip("No GPU")
    monkeypatch.setenv("GST_CUDACHUNK_BACKEND", backend)
    return backend


@pytest.fixture(autouse=True)
def no_criticals():
    """A call that GStreamer refuses only logs, so the test would not notice."""
    texts = []
    level = GLib.LogLevelFlags.LEVEL_CRITICAL
    handler = GLib.log_set_handler("GStreamer", level, lambda *args: texts.append(args[2]))
    yield
    GLib.log_remove_handler("GStreamer", handler)
    assert texts == []


@pytest.fixture
def host(monkeypatch):
    choose("host", monkeypatch)


@pytest.fixture
def gpu(monkeypatch):
    choose("cuda", monkeypatch)


@pytest.fixture(params=["host", "cuda"])
def backend(request, monkeypatch):
    return choose(request.param, monkeypatch)


@pytest.fixture
def torch(gpu):
    torch = pytest.importorskip("torch")
    # The first launch of a kernel may wait for other streams, and would hide a race.
    torch.cuda._sleep(1)
    torch.zeros(1, device="cuda").fill_(3).clone()
    torch.cuda.synchronize()
    return torch


@pytest.fixture
def in_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(autouse=True, scope="session")
def private_cache(tmp_path_factory):
    os.environ["GST_CUDACHUNK_CACHE"] = str(tmp_path_factory.mktemp("kernels"))


@pytest.fixture
def through(tmp_path, monkeypatch):
    """Sends an array through a chain, cut in several ways, which must all give the same bits."""
    monkeypatch.chdir(tmp_path)

    def run(chain, x, caps=None, items=(), upload=""):
        """`items` adds cuts into chunks of so many."""
        x.tofile("in") if caps else np.save("in.npy", x)
        source = (
            f"cudachunkfilesrc location=in ! {caps}" if caps else "cudachunkfilesrc location=in.npy"
        )
        results = []
        cuts = [count * x[0].nbytes for count in items]
        for chunk in (x.nbytes, x.nbytes // 3 + 1, x.nbytes // 37 + 1, *cuts):
            line = f"{source} ! cudaupload chunk-size={chunk} {upload} ! {chain} ! cudadownload"
            results.append(np.concatenate(arrays(line)))
            assert results[-1].tobytes() == results[0].tobytes(), (
                f"chunk-size={chunk} changes the result of {chain} on {x.shape}"
            )
        return results[0]

    return run


@pytest.fixture
def mpirun(monkeypatch):
    """Lets it run in a container: as root, and on fewer processors than ranks."""
    if shutil.which("mpirun") is None:
        pytest.skip("No mpirun")
    for name in (
        "OMPI_ALLOW_RUN_AS_ROOT",
        "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM",
        "OMPI_MCA_rmaps_base_oversubscribe",
    ):
        monkeypatch.setenv(name, "1")
    monkeypatch.setenv("PRTE_MCA_rmaps_default_mapping_policy", ":oversubscribe")


@pytest.fixture
def program():
    """Runs Python source in a process of its own, which must end well. Returns its output."""

    def run(source):
        ended = subprocess.run(
            [sys.executable, "-c", source], capture_output=True, text=True, timeout=120
        )
        assert ended.returncode == 0, ended.stderr
        return ended.stdout

    return run


def pytest_unconfigure(config):
    """Ends with the same line as the suite in C++."""
    stats = config.pluginmanager.get_plugin("terminalreporter").stats
    passed, failed, errors, skipped = (
        len(stats.get(k, ())) for k in ("passed", "failed", "error", "skipped")
    )
    print(f"{passed} passed, {failed + errors} failed, {skipped} skipped")
