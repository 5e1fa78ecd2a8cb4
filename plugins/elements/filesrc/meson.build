plugin_sources += files('filesrc.cpp', 'input_file.cpp', 'rank.cpp', 'read_ahead.cpp')
