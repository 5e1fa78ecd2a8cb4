plugin_sources += files('further_pads.cpp', 'infer.cpp')
