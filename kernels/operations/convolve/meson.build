kernel_sources += files('convolve.cpp')
cuda_sources += files('weighting.cu')
