kernel_sources += files('cufft_transforms.cpp', 'fft.cpp', 'host_transforms.cpp')
cuda_sources += files('framing.cu')
