kernel_sources += files('kernel.cpp', 'source.cpp')
