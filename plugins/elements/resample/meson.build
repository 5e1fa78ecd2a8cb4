plugin_sources += files('resample.cpp')
