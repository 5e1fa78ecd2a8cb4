kernel_sources += files('direct_filter.cpp', 'fft_filter.cpp', 'fir.cpp', 'taps.cpp')
cuda_sources += files('direct.cu', 'overlap_save.cu')
