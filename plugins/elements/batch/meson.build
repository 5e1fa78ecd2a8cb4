plugin_sources += files('batch.cpp', 'batcher.cpp', 'liveness.cpp')
