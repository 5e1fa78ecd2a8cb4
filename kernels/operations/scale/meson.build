kernel_sources += files('launch.cpp', 'scale.cpp')
cuda_sources += files('launch.cu')
