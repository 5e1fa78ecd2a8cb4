plugin_sources += files('fir.cpp')
