plugin_sources += files('atomic_file.cpp', 'filesink.cpp', 'npy_array.cpp')
