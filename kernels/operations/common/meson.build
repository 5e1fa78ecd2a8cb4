kernel_sources += files('byte_order.cpp', 'held_items.cpp', 'workspace.cpp')
cuda_sources += files('byte_swap.cu', 'gathering.cu')
