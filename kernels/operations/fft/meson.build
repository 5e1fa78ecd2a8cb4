kernel_sources += files('cufft_transforms.cpp', 'fft.cpp', 'fft_axes.cpp', 'host_transforms.cpp', 'overlap_add.cpp', 'transformer.cpp')
cuda_sources += files('framing.cu')
