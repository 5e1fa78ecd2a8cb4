plugin_sources += files(
  'contents.cpp',
  'filesrc.cpp',
  'input_file.cpp',
  'rank.cpp',
  'read_ahead.cpp',
  'seekable_file.cpp',
)
