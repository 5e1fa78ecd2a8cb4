kernel_sources += files('upsample.cpp')
cuda_sources += files('interpolation.cu')
