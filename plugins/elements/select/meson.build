plugin_sources += files('select.cpp')
