kernel_sources += files(
  'axes.cpp',
  'byte_order.cpp',
  'held_items.cpp',
  'packer.cpp',
  'rearrange.cpp',
  'signal.cpp',
  'walk.cpp',
  'workspace.cpp',
)
cuda_sources += files('byte_swap.cu', 'gathering.cu', 'rearranging.cu')
