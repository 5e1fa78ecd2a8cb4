plugin_sources += files('tensor.cpp', 'tensor_settings.cpp')
