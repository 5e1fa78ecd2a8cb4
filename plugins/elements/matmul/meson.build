plugin_sources += files('matmul.cpp')
