kernel_sources += files(
  'codecs/checksums.cpp',
  'codecs/codec.cpp',
  'codecs/compressors.cpp',
  'codecs/framing.cpp',
  'codecs/shuffles.cpp',
  'hdf5/signature.cpp',
  'npy/array.cpp',
  'npy/fortran.cpp',
  'npy/header.cpp',
  'seekable_file.cpp',
  'sigmf/metadata.cpp',
  'store/batch.cpp',
  'store/chunk_sink.cpp',
  'store/chunk_writer.cpp',
  'store/chunked_array.cpp',
  'store/dataset.cpp',
  'store/grid.cpp',
  'store/open.cpp',
  'tiff/signature.cpp',
  'zarr/array.cpp',
  'zarr/metadata.cpp',
  'zarr/open.cpp',
  'zarr/sink.cpp',
)

# For each option, its package and the least version.
store_packages = {
  'blosc': ['blosc', '1.16'],
  'deflate': ['libdeflate', '1.0'],
  'hdf5': ['hdf5', '1.10.5'],
  'isal': ['libisal', '2.0'],
  'lz4': ['liblz4', '1.8'],
  'tiff': ['libtiff-4', '4.5'],
  'zstd': ['libzstd', '1.4'],
}
store_deps = []
store_found = {}
foreach option, package : store_packages
  found = dependency(package[0],
    version: '>= ' + package[1],
    required: get_option(option),
    method: 'pkg-config',
    include_type: 'system',
    # Meson would look for HDF5 with a C compiler, which this project does not have.
    kwargs: option == 'hdf5' ? {'language': 'cpp'} : {},
  )
  store_deps += found
  store_found += {option: found.found()}
endforeach

if store_found['hdf5']
  kernel_sources += files(
    'hdf5/array.cpp',
    'hdf5/driver.cpp',
    'hdf5/filters.cpp',
    'hdf5/library.cpp',
    'hdf5/open.cpp',
    'hdf5/sink.cpp',
    'hdf5/types.cpp',
    'hdf5/virtual.cpp',
  )
endif
if store_found['tiff']
  kernel_sources += files('tiff/description.cpp', 'tiff/page_reader.cpp', 'tiff/stack.cpp')
endif
