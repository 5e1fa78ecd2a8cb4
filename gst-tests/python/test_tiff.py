"""TIFF stacks against tifffile, and numbered files of every kind."""

import os

import numpy as np
import pytest
from pipelines import NO_WARNINGS, read, warns
from stores import TYPES, assert_fails_after, assert_reads, assert_same, counts, error_of, overwrite

tifffile = pytest.importorskip("tifffile")
pytestmark = [pytest.mark.usefixtures("host", "in_folder"), NO_WARNINGS]


def save(x, name="in.tif", **options):
    tifffile.imwrite(name, x, **{"photometric": "minisblack", **options})
    return x


@pytest.mark.parametrize("kind", TYPES)
@pytest.mark.parametrize("order", "<>")
def test_every_type(kind, order):
    assert_reads("in.tif", save(counts((5, 7, 11), kind), byteorder=order, bigtiff=kind[0] == "f"))


@pytest.mark.parametrize("compression", [None, "zlib", "lzw", "zstd", "packbits"])
@pytest.mark.parametrize("layout", [{"rowsperstrip": 5}, {"tile": (16, 32)}])
@pytest.mark.parametrize("planes", [None, "contig", "separate"])
def test_strips_tiles_and_colour(compression, layout, planes):
    pytest.importorskip("imagecodecs")
    shape = {None: (4, 37, 41), "contig": (4, 37, 41, 3), "separate": (4, 3, 37, 41)}[planes]
    colour = {"photometric": "rgb", "planarconfig": planes} if planes else {}
    x = save(
        counts(shape),
        compression=compression,
        predictor=compression == "lzw",
        byteorder=">",
        **layout,
        **colour,
    )
    assert_reads("in.tif", x)


def test_twelve_bits():
    save(np.array([[0x12, 0x34, 0x56, 0x78, 0x90]] * 2, "u1"))
    with tifffile.TiffFile("in.tif", mode="r+") as file:
        file.pages[0].tags["BitsPerSample"].overwrite(12)
        file.pages[0].tags["ImageWidth"].overwrite(3)
    assert_same(read("in.tif"), np.array([[[0x123, 0x456, 0x789]] * 2], "u2"))


def test_jpeg_comes_as_rgb():
    pytest.importorskip("imagecodecs")
    x = save(np.full((2, 32, 32, 3), [200, 90, 30], "u1"), photometric="rgb", compression="jpeg")
    np.testing.assert_allclose(read("in.tif"), x, atol=2)


@pytest.mark.parametrize("shape", [(4, 3, 2), (1, 3, 2), (4, 1, 1), (1, 1, 3), (1, 1, 1)])
@pytest.mark.parametrize("truncate", [False, True])
def test_imagej_with_all_its_directories_or_one(shape, truncate):
    tifffile.imwrite(
        "in.tif", counts((*shape, 6, 7)), imagej=True, truncate=truncate, byteorder=">"
    )
    expected = tifffile.imread("in.tif")
    assert_reads("in.tif", expected[None] if expected.ndim == 2 else expected)


def test_tifffile_with_one_directory_and_a_stack_that_tells_nobody():
    x = save(counts((2, 3, 500, 400)), truncate=True)
    assert_same(read("in.tif"), x.reshape(6, 500, 400))
    with open("in.tif", "rb") as file:
        overwrite("in.tif", file.read().index(b"truncated"), b"x")
    with warns("Only one page is read"):
        assert_same(read("in.tif"), x[0, :1])


def test_more_than_65535_pages():
    x = save(counts((70_000, 2, 2)))
    assert_same(read("in.tif shard=1/2"), x[35_000:])


def test_thumbnails_are_skipped_and_other_pages_are_an_error():
    x = counts((3, 8, 8))
    with tifffile.TiffWriter("in.tif") as file:
        for page in x:
            file.write(page)
            file.write(page[::2, ::2], subfiletype=1)
        file.write(x[0, :5])
    assert_fails_after("in.tif", x, r'Page 3 of the file "in.tif" holds uint16 \(5, 8\), unlike')


def test_a_thumbnail_may_come_first():
    x = counts((3, 8, 8))
    with tifffile.TiffWriter("in.tif") as file:
        file.write(x[0, ::2, ::2], subfiletype=1)
        file.write(x[0])
    assert_same(read("in.tif"), x[:1])
    save(x, subfiletype=1)
    assert_same(read("in.tif"), x)
    with tifffile.TiffWriter("in.tif") as file:
        file.write(x[0, ::2, ::2], subfiletype=1, subifds=1)
        file.write(x[0])
    assert "images in SubIFDs" in error_of("in.tif")


@pytest.mark.parametrize("order", ["czt", "zct", "ctz", "tzc"])
def test_imagej_may_state_the_order(order):
    text = f"ImageJ=1.5\nimages=24\nchannels=3\nslices=4\nframes=2\norder={order}\n"
    save(counts((24, 5, 6)), description=text, metadata=None)
    assert_same(read("in.tif"), tifffile.imread("in.tif"))


def test_damage_follows_the_good_pages():
    x = save(counts((6, 30, 40)), compression="zlib")
    with tifffile.TiffFile("in.tif") as file:
        data, directory = file.pages[2].dataoffsets[0], file.pages[4].offset
    os.truncate("in.tif", directory + 5)
    assert_fails_after("in.tif", x[:4], 'Page 4 of the file "in.tif" is damaged or cut short')
    overwrite("in.tif", data, bytes(20))
    assert_fails_after("in.tif", x[:2], r'page at \(2, 0, 0\) of the file "in.tif" is damaged')
    tifffile.imwrite("in.tif", x, imagej=True, truncate=True)
    os.truncate("in.tif", os.path.getsize("in.tif") - 3000)
    assert_fails_after("in.tif", x[:4], "is cut short")


def test_a_star_joins_files_in_natural_order():
    x = counts((12, 5, 6))
    for n, page in enumerate(x):
        save(page, f"f[1]_{n:0{1 + n % 3}}.tif", byteorder="<>"[n % 2])
    assert_reads("f[1]_*.tif", x)
    assert_same(read("f[1]_*.tif", "dims=4,5,6"), x.reshape(3, 4, 5, 6))
    assert 'No file matches "g*.tif"' in error_of("g*.tif")
    save(x[0, :4], "f[1]_20.tif")
    assert '"f[1]_20.tif" holds uint16 (1, 4, 6), which cannot follow' in error_of("f[1]_*.tif")


def test_a_star_joins_every_format():
    h5py, zarr = pytest.importorskip("h5py"), pytest.importorskip("zarr")
    x = counts((14, 5, 6))
    np.save("p1.npy", np.asfortranarray(x[:3]))
    np.save("p2.npy", x[:0])
    save(x[3:8], "p3.tif")
    with h5py.File("p10.h5", "w") as file:
        file["x"] = x[8:9]
    zarr.create_array("p11.zarr", data=x[9:])
    assert_reads("p*", x)
    x.tofile("p12")
    assert '"p12" is none of HDF5, TIFF and .npy' in error_of("p*")
    np.save("p*", x[:2])
    assert_reads("p*.npy", x[:2])
