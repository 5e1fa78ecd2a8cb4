kernel_sources += files('iir.cpp', 'sections.cpp')
cuda_sources += files('scan.cu')
