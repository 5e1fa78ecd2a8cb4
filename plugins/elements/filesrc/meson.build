plugin_sources += files(
  'contents.cpp',
  'device_read.cpp',
  'filesrc.cpp',
  'input_dataset.cpp',
  'input_file.cpp',
  'read.cpp',
  'read_ahead.cpp',
  'recognition.cpp',
)
