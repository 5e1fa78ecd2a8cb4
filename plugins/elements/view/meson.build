plugin_sources += files('index.cpp', 'view.cpp')
