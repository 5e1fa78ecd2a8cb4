plugin_sources += files('scale.cpp')
