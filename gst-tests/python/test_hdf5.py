"""HDF5 files against h5py."""

import os
import subprocess

import numpy as np
import pytest
from gi.repository import Gst
from pipelines import NO_WARNINGS, PATIENCE, joined, launch, read, warns
from stores import (
    TYPES,
    assert_fails_after,
    assert_reads,
    assert_same,
    counts,
    error_of,
    flip,
    overwrite,
    random_grid,
)

h5py = pytest.importorskip("h5py")
hdf5plugin = pytest.importorskip("hdf5plugin")
pytestmark = [pytest.mark.usefixtures("host", "in_folder"), NO_WARNINGS]

FILTERS = {
    "none": {},
    "deflate": {"compression": "gzip"},
    "three": {"compression": "gzip", "shuffle": True, "fletcher32": True},
    "shuffle": {"shuffle": True},
    "fletcher": {"fletcher32": True},
    "lz4": hdf5plugin.LZ4(),
    "small lz4": {**hdf5plugin.LZ4(nbytes=100), "shuffle": True},
    "zstd": hdf5plugin.Zstd(),
    "bitshuffle": hdf5plugin.Bitshuffle(),
    "bitshuffle alone": hdf5plugin.Bitshuffle(nelems=24, cname="none"),
    "bitshuffle zstd": hdf5plugin.Bitshuffle(nelems=256, cname="zstd"),
    "blosc": hdf5plugin.Blosc(),
    "blosc zstd": hdf5plugin.Blosc(cname="zstd", shuffle=hdf5plugin.Blosc.BITSHUFFLE),
}


def save(x, name="in.h5", file=None, **options):
    with h5py.File(name, "w", **(file or {})) as opened:
        opened.create_dataset("x", data=x, **options)
    return x


def place_of(origin, name="in.h5"):
    with h5py.File(name) as file:
        return file["x"].id.get_chunk_info_by_coord(origin)


@pytest.mark.parametrize("filters", FILTERS)
@pytest.mark.parametrize("seed", range(4))
def test_any_chunks_and_filters(filters, seed):
    rng = np.random.default_rng([seed, *filters.encode()])
    shape, chunks = random_grid(rng)
    x = counts(shape, rng.choice(["<", ">"]) + rng.choice(TYPES), seed)
    file = {"libver": rng.choice(["earliest", "v110"]), "userblock_size": rng.choice([0, 4096])}
    save(x, file=file, chunks=chunks, maxshape=(None,) * x.ndim, **FILTERS[filters])
    assert_reads("in.h5", x)


@pytest.mark.parametrize("kind", [*TYPES, ">u2", ">f2", ">f8", ">c8"])
def test_contiguous_after_a_user_block(kind):
    assert_reads("in.h5", save(counts((9, 5), kind), file={"userblock_size": 1 << 17}))


@pytest.mark.parametrize("chunks", [None, (700, 1500), (1, 1000), (64, 64)])
def test_many_buffers(chunks):
    x = save(counts((1501, 1500), ">u4"), chunks=chunks)
    assert_same(read("in.h5"), x)


@pytest.mark.parametrize("options", [{}, {"chunks": (2, 4)}, {"chunks": (3, 3), "compression": 1}])
def test_what_was_never_written_is_the_fill_value(options):
    with h5py.File("in.h5", "w", userblock_size=512) as file:
        file.create_dataset("never", (7, 4), ">i2", fillvalue=-3, **options)
        file.create_dataset("partly", (7, 4), ">i2", fillvalue=-3, **options)[4, 1] = 9
    with h5py.File("in.h5") as file:
        for name in file:
            assert_reads(f"in.h5 dataset={name}", file[name][()])


def test_a_chunk_may_skip_any_filter():
    x = counts((4, 50))
    with h5py.File("in.h5", "w") as file:
        data = file.create_dataset("x", data=x, chunks=(1, 50), shuffle=True, compression="gzip")
        data.id.write_direct_chunk((1, 0), x[1].tobytes(), 0b11)
        data.id.write_direct_chunk((2, 0), x[2].view("u1").reshape(-1, 2).T.tobytes(), 0b10)
    assert_reads("in.h5", x)


@pytest.mark.parametrize("filters", ["none", "lz4", "zstd", "blosc"])
def test_other_filters_go_through_the_library_with_ours(filters):
    x = save(counts((50, 40), "u1").astype("i4"), chunks=(7, 30), scaleoffset=0, **FILTERS[filters])
    assert_reads("in.h5", x)


def test_the_library_widens_twelve_bits():
    narrow = h5py.h5t.STD_I16BE.copy()
    narrow.set_precision(12)
    x = counts((50, 40), "i1").astype("i2")
    assert_reads("in.h5", save(x, dtype=h5py.Datatype(narrow), **FILTERS["bitshuffle"]))


def test_a_filter_that_nobody_has_is_named():
    with h5py.File("in.h5", "w") as file:
        file.create_dataset("x", (4,), "u1", compression=40001, allow_unknown_filter=True)
    assert "needs the HDF5 filter 40001" in error_of("in.h5")


def test_scalars_external_storage_and_empty_arrays():
    save(np.float32(3))
    assert_same(read("in.h5"), np.float32(3))
    x = save(counts((6, 3)), external=[("outside", 0, h5py.h5f.UNLIMITED)])
    assert_reads("in.h5", x)
    save(np.zeros((0, 3), "f4"))
    assert launch("cudachunkfilesrc location=in.h5 ! cudachunkfilesink location=out.npy") is None
    assert np.load("out.npy").shape == (0, 3)


def test_links_are_followed_and_count_once():
    x = save(counts((5, 3)), "other.h5", chunks=(2, 2))
    with h5py.File("in.h5", "w") as file:
        file["entry/data"] = x + 1
        file["hard"] = file["entry/data"]
        file["soft"] = h5py.SoftLink("/entry/data")
        file["title"] = "text"
        file["exposure"] = 0.5
    assert_reads("in.h5", x + 1)
    with h5py.File("in.h5", "a") as file:
        file["outer"] = h5py.ExternalLink("other.h5", "x")
    assert_reads("in.h5 dataset=soft", x + 1)
    assert_reads("in.h5 dataset=/outer", x)
    assert error_of("in.h5").endswith("Set dataset to one of: /entry/data (5, 3), /outer (5, 3).")
    assert "/entry/data (5, 3)" in error_of("in.h5 dataset=entry")
    assert "holds text" in error_of("in.h5 dataset=title")
    os.remove("other.h5")
    assert 'link into "other.h5"' in error_of("in.h5 dataset=outer")


def make_virtual(places, shape, **filters):
    """Each place of the whole comes from a file of its own, in the same folder."""
    os.makedirs("run", exist_ok=True)
    layout = h5py.VirtualLayout(shape, "u2")
    x = np.full(shape, 7, "u2")
    for n, place in enumerate(places):
        x[place] = save(counts(x[place].shape, seed=n), f"run/{n}.h5", chunks=True, **filters)
        layout[place] = h5py.VirtualSource(f"{n}.h5", "x", x[place].shape)
    with h5py.File("run/all.h5", "w") as file:
        file.create_virtual_dataset("x", layout, fillvalue=7)
    return x


VIRTUAL = {
    "one after another": ([np.s_[0:4], np.s_[4:5], np.s_[7:11]], 7),
    "in turns": ([np.s_[0::3], np.s_[1::3], np.s_[2::3]], 2),
    "modules": ([np.s_[:, :2], np.s_[:5, 3:], np.s_[5:, 3:]], 5),
}


@pytest.mark.parametrize("name", VIRTUAL)
@pytest.mark.parametrize("filters", ["none", "bitshuffle"])
def test_virtual_datasets_and_a_missing_source(name, filters):
    places, good = VIRTUAL[name]
    x = make_virtual(places, (12, 6), **FILTERS[filters])
    assert_reads("run/all.h5", x)
    os.remove("run/2.h5")
    assert_fails_after("run/all.h5", x[:good], f'Item {good} of .*"run/2.h5", which is missing')


def test_a_short_source_is_no_fill_value():
    x = make_virtual([np.s_[0:4], np.s_[4:9]], (9, 6))
    save(x[4:7], "run/1.h5")
    assert_fails_after("run/all.h5", x[:7], r"has only the shape \(3, 6\)")


def test_numbered_sources_without_an_end():
    x = counts((6, 3))
    for n in range(3):
        save(x[2 * n : 2 * n + 2], f"part{n}.h5")
    space = h5py.h5s.create_simple((0, 3), (h5py.h5s.UNLIMITED, 3))
    space.select_hyperslab((0, 0), (h5py.h5s.UNLIMITED, 1), (2, 1), (2, 3))
    creation = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
    creation.set_virtual(space, b"part%b.h5", b"x", h5py.h5s.create_simple((2, 3)))
    with h5py.File("in.h5", "w") as file:
        h5py.h5d.create(file.id, b"x", h5py.h5t.STD_U16LE, space, creation)
    assert_reads("in.h5", x)


def test_a_virtual_dataset_of_itself_is_refused():
    layout = h5py.VirtualLayout((4,), "u1")
    layout[:] = h5py.VirtualSource(".", "x", (4,))
    with h5py.File("in.h5", "w") as file:
        file.create_virtual_dataset("x", layout)
    assert "virtual more than 8 times" in error_of("in.h5")


@pytest.mark.parametrize(
    ("filters", "text"), [("three", "fails its Fletcher-32"), ("deflate", "is damaged: deflate")]
)
def test_a_damaged_chunk_follows_the_good_items(filters, text):
    x = save(counts((20, 90)), chunks=(3, 50), **FILTERS[filters])
    flip("in.h5", place_of((9, 50)).byte_offset + 20)
    assert_fails_after("in.h5", x[:9], rf'chunk at \(9, 50\) of the dataset /x in "in.h5" {text}')


@pytest.mark.parametrize("filters", ["none", "zstd", None])
def test_a_file_that_is_cut_short_gives_what_it_has(filters):
    x = save(counts((20, 900)), **({"chunks": (1, 900), **FILTERS[filters]} if filters else {}))
    os.truncate("in.h5", os.path.getsize("in.h5") - 10)
    assert_fails_after("in.h5", x[:19], r'is cut short: "in.h5" ends after')
    os.truncate("in.h5", 200)
    assert "is cut short" in error_of("in.h5")


def test_a_damaged_index_is_no_missing_chunk():
    save(counts((20, 90)), chunks=(3, 50))
    with open("in.h5", "rb") as file:
        overwrite("in.h5", file.read().rindex(b"TREE"), b"XXXX")
    assert "The chunk at (0, 0)" in error_of("in.h5")


def test_a_hundred_thousand_chunks():
    """The library's own lookup would take minutes, and so longer than a line is waited for."""
    x = save(counts((100_000, 4)), chunks=(1, 4))
    assert_same(read("in.h5 shard=1/2"), x[50_000:])


def test_sizes_beyond_the_limits_are_refused():
    with h5py.File("in.h5", "w") as file:
        file.create_dataset("chunk", (3, 1 << 30), "u1", chunks=(3, 1 << 30), compression=1)
        file.create_dataset("whole", (1 << 40, 1 << 22), "u1", chunks=(1, 8))
        file.create_dataset("item", (1, 1 << 21, 1 << 21), "u1", chunks=(1, 8, 8))
    for name, limit in [("chunk", "2 GiB"), ("whole", "2^60 bytes"), ("item", "1 TiB")]:
        assert f"limit of {limit}" in error_of(f"in.h5 dataset={name}")


def test_a_file_that_is_being_written_is_refused():
    with h5py.File("in.h5", "w") as file:
        file["x"] = [1]
        file.flush()
        assert "open for writing" in error_of("in.h5")


def test_the_warning_of_a_scale_factor_has_the_expression():
    with h5py.File("in.nc", "w") as file:
        file["air"] = x = counts((5, 3), "i2")
        file["air"].attrs.update(scale_factor=[0.01], add_offset=-273.15)
        file.create_dataset("time", (5,), "f4").make_scale("This is a netCDF dimension but not a")
    with warns("scale_factor") as found:
        assert_same(read("in.nc"), x)
    stage = str(found[0].message).split("use ")[1].removesuffix(".")
    with warns("scale_factor"):
        np.testing.assert_allclose(read("in.nc", chain=stage), x * 0.01 - 273.15, 1e-6, 1e-4)


def test_the_bytes_of_the_file_can_still_be_had():
    save(counts((5, 3)))
    raw = np.fromfile("in.h5", "u1")
    assert_same(read("in.h5 offset=0", "type=uint8"), raw)
    with warns("the file's own bytes"):
        assert_same(read("in.h5", "type=uint8"), raw)
    assert "contradicts" in launch(
        "cudachunkfilesrc location=in.h5 ! cudaupload type=f32 ! fakesink"
    )


def test_items_can_be_regrouped_and_sliced():
    x = save(counts((60, 5)), chunks=(7, 3), compression=1)
    assert_same(read("in.h5", "dims=4,5 chunk-size=50"), x.reshape(15, 4, 5))
    line = "cudachunkfilesrc location=in.h5 ! cudaupload ! cudachunkview index=17:-9 ! cudadownload"
    assert_same(joined(line), x[17:-9])


def test_the_library_prints_nothing():
    save(counts((5, 3)))
    line = [
        "gst-launch-1.0",
        "-q",
        "cudachunkfilesrc",
        "location=in.h5",
        "dataset=y",
        "!",
        "fakesink",
    ]
    ended = subprocess.run(line, capture_output=True, text=True, check=False)
    assert 'no array "y"' in ended.stderr
    assert "HDF5-DIAG" not in ended.stderr


def test_what_cannot_be_opened_keeps_another_array_from_being_the_only_one():
    x = save(counts((5, 3)), "other.h5")
    with h5py.File("in.h5", "w") as file:
        file["mask"] = x[0]
        file["entry"] = h5py.ExternalLink("other.h5", "/")
    assert error_of("in.h5").endswith("/entry/x (5, 3), /mask (3,).")
    os.remove("other.h5")
    assert '/entry (which cannot be opened: it is a link into "other.h5"' in error_of("in.h5")


@pytest.mark.parametrize("name", VIRTUAL)
def test_a_symbolic_link_to_a_virtual_dataset(name):
    x = make_virtual(VIRTUAL[name][0], (12, 6))
    os.symlink("run/all.h5", "link.h5")
    assert_reads("link.h5", x)
    assert_reads("run/a*.h5", x)


def test_a_short_source_among_frames_in_turns():
    x = make_virtual(VIRTUAL["in turns"][0], (12, 6))
    save(x[2:9:3], "run/2.h5")
    assert_fails_after("run/all.h5", x[:2], r'"run/2.h5", which has only the shape \(3, 6\)')


@pytest.mark.parametrize("place", [np.s_[:], np.s_[1:]])
def test_a_file_for_each_frame_needs_few_descriptors(place):
    x = make_virtual([(n, place) for n in range(150)], (150, 300, 400))
    line = "cudachunkfilesrc location=run/all.h5 threads=2 ! cudachunkfilesink location=out.npy"
    subprocess.run(["bash", "-c", f"ulimit -n 80; gst-launch-1.0 -q {line}"], check=True)
    assert_same(np.load("out.npy"), x)


@pytest.mark.parametrize("place", [np.s_[:], np.s_[1:]])
def test_a_source_that_goes_after_the_start(place):
    make_virtual([(n, place) for n in range(3)], (3, 4, 5))
    pipeline = Gst.parse_launch("cudachunkfilesrc name=src location=run/all.h5 ! fakesink")

    def remove(*_):
        os.remove("run/2.h5")
        return Gst.PadProbeReturn.REMOVE

    pad = pipeline.get_by_name("src").get_static_pad("src")
    pad.add_probe(Gst.PadProbeType.EVENT_DOWNSTREAM, remove)
    pipeline.set_state(Gst.State.PLAYING)
    end = pipeline.get_bus().timed_pop_filtered(
        PATIENCE * Gst.SECOND, Gst.MessageType.EOS | Gst.MessageType.ERROR
    )
    pipeline.set_state(Gst.State.NULL)
    assert '2.h5" cannot be opened' in end.parse_error()[0].message


def test_joined_files_whose_scale_factors_differ():
    for n in (1, 2):
        with h5py.File(f"{n}.nc", "w") as file:
            file.create_dataset("x", data=[n]).attrs["scale_factor"] = 0.5**n
    with warns("differ in scale_factor") as found:
        assert read("*.nc").tolist() == [1, 2]
    assert len(found) == 1


def test_a_file_with_the_suffix_but_no_signature():
    save(counts((5, 3)))
    overwrite("in.h5", 0, bytes(512))
    assert "lacks the signature of HDF5" in error_of("in.h5")
