kernel_sources += files('fir.cpp')
cuda_sources += files('convolution.cu')
