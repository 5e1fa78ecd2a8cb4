plugin_sources += files('map.cpp')
