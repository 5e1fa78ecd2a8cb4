kernel_sources += files('converter.cpp', 'fit.cpp', 'tensor.cpp')
cuda_sources += files('resizing.cu')
