executable('cudachunk-bench',
  'feed.cpp',
  'kernel.cpp',
  'main.cpp',
  'measure.cpp',
  'nvcodec.cpp',
  'streaming.cpp',
  'throughput.cpp',
  'waiting.cpp',
  'yardstick.cpp',
  compile_cuda.process('yardstick_cuda.cu'),
  dependencies: support,
)
configure_file(input: 'torch_streams.py', output: 'torch_streams.py', copy: true)
