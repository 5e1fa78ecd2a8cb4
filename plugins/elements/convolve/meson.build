plugin_sources += files('convolve.cpp')
