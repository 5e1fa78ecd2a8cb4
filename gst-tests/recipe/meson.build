# The operation of the recipe in docs/architecture.md, for the suite. install-check follows the
# recipe itself: it copies these two folders into a tree, and adds the name to the list.
kernel_sources = []
plugin_sources = []
cuda_sources = []
subdir('kernels/operations/upsample')
subdir('plugins/elements/upsample')
recipe = static_library('recipe', kernel_sources, plugin_sources,
  nvcc.found() ? compile_cuda.process(cuda_sources, extra_args: '-I' + meson.current_source_dir()) : [],
  dependencies: gstcudachunk,
)
