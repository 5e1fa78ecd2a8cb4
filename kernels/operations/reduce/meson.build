kernel_sources += files('reduce.cpp')
cuda_sources += files('lanes.cu')
