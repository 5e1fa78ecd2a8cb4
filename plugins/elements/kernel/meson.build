plugin_sources += files('kernel.cpp')
