kernel_sources += files('select.cpp')
cuda_sources += files('listing.cu')
