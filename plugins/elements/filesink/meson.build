plugin_sources += files(
  'array_format.cpp',
  'atomic_file.cpp',
  'atomic_folder.cpp',
  'filesink.cpp',
  'location.cpp',
  'run_identity.cpp',
  'store_output.cpp',
  'zarr_part.cpp',
)
