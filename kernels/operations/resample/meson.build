kernel_sources += files('resample.cpp')
