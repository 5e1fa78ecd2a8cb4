plugin_sources += files('collector.cpp', 'lining_up.cpp', 'zipped_shards.cpp', 'zip.cpp')
