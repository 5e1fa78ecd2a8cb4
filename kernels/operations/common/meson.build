kernel_sources += files('held_items.cpp', 'workspace.cpp')
cuda_sources += files('gathering.cu')
