plugin_sources += files('reduce.cpp')
