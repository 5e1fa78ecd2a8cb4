plugin_sources += files(
  'atomic_file.cpp',
  'error_watch.cpp',
  'filesink.cpp',
  'npy_array.cpp',
)
