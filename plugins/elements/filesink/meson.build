plugin_sources += files(
  'array_format.cpp',
  'atomic_file.cpp',
  'atomic_folder.cpp',
  'filesink.cpp',
  'location.cpp',
  'output.cpp',
  'run_identity.cpp',
  'sink_settings.cpp',
  'store_output.cpp',
  'zarr_part.cpp',
)
