plugin_sources += files('collector.cpp', 'lining_up.cpp', 'zip.cpp')
