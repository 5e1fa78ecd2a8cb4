plugin_sources += files('upsample.cpp')
