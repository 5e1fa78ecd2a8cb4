kernel_sources += files('grouping.cpp', 'histogram.cpp', 'median.cpp', 'reduce.cpp', 'results.cpp')
cuda_sources += files('counting.cu', 'lanes.cu', 'sorting.cu')
