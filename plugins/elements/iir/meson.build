plugin_sources += files('iir.cpp')
