kernel_sources += files('tensor.cpp')
cuda_sources += files('normalise.cu')
