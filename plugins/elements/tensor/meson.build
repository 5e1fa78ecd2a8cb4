plugin_sources += files('tensor.cpp')
