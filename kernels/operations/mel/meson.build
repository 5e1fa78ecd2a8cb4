kernel_sources += files('mel.cpp')
cuda_sources += files('banding.cu')
