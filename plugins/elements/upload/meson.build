plugin_sources += files(
  'cut.cpp',
  'feeder.cpp',
  'frames.cpp',
  'gatherer.cpp',
  'large_reads.cpp',
  'sniffer.cpp',
  'stamper.cpp',
  'upload.cpp',
  'upload_caps.cpp',
  'upload_settings.cpp',
  'uploader.cpp',
)
