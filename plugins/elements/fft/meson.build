plugin_sources += files('fft.cpp')
