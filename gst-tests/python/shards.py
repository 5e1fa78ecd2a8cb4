"""Lines that run in shards."""

import numpy as np
from pipelines import launch


def source(name="in.npy", upload=""):
    return f"cudachunkfilesrc location={name} shard=SHARD ! cudaupload {upload}"


def sink(name="out"):
    return f"cudadownload ! cudachunkfilesink location={name}-%d.npy"


def parts_of(line, count, name="out"):
    for k in range(count):
        assert launch(line.replace("SHARD", f"{k}/{count}")) is None, line
    return [np.load(f"{name}-{k}.npy") for k in range(count)]


def assert_exact(line, counts, names=("out",)):
    """Returns the first output of one run."""
    parts_of(line, 1)
    whole = [np.load(f"{name}-0.npy") for name in names]
    for count in counts:
        parts_of(line, count)
        for name, expected in zip(names, whole, strict=True):
            result = np.concatenate([np.load(f"{name}-{k}.npy") for k in range(count)])
            assert result.shape == expected.shape, (count, name, line)
            assert result.tobytes() == expected.tobytes(), (count, name, line)
    return whole[0]


def in_shards(chain, x, counts, upload=""):
    """What one run makes of the array, which so many shards must equal."""
    np.save("in", x)
    return assert_exact(f"{source(upload=upload)} ! {chain} ! {sink()}", counts)
