plugin_sources += files('mel.cpp')
