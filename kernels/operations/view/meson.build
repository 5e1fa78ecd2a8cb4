kernel_sources += files('selection.cpp', 'view.cpp')
cuda_sources += files('widening.cu')
