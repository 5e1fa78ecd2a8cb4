"""What GST_DEBUG tells."""

import os
import subprocess

import numpy as np


def log_of(level, folder):
    np.save(folder / "in", np.ones(4000, "f4"))
    line = (
        "cudachunkfilesrc location=in.npy ! cudaupload chunk-size=4000 ! cudachunkmap expr=x*3 ! "
        "cudachunkfir taps=1,1 decimate=2 ! cudadownload ! cudachunkfilesink location=out.npy"
    )
    variables = {"GST_DEBUG": f"cudachunk*:{level}", "GST_DEBUG_NO_COLOR": "1"}
    variables["GST_CUDACHUNK_CACHE"] = str(folder / "cache")
    command = ["gst-launch-1.0", "-q", *line.split()]
    return subprocess.run(
        command, cwd=folder, env=os.environ | variables, capture_output=True, text=True, check=True
    ).stderr


def test_level_4_tells_each_decision_and_level_6_each_chunk(backend, tmp_path):
    log = log_of(4, tmp_path)
    for text in [
        "<cudachunkfilesrc0> Reading 16000 bytes",
        "<cudachunkupload0> Choosing ",
        "<cudachunkupload0> Allocating 65536 bytes of device memory",
        "<cudachunkmap0> Working in place",
        "<cudachunkfir0> Making 1 of every 2 items",
        "<cudachunkdownload0> Negotiated tensor/strided(memory:CUDAChunk)",
        "<cudachunkfilesink0> Published 8000 bytes",
    ]:
        assert text in log
    assert ("<cudachunkmap0> Compiling" in log) == (backend == "cuda")
    assert "Pushing" not in log

    log = log_of(6, tmp_path)
    assert ("<cudachunkmap0> Loaded" in log) == (backend == "cuda")
    assert log.count("<cudachunkfir0> Making 500 items of 1000") == 4
    assert log.count("<cudachunkdownload0> Pushing") == 4
