executable('cudachunk-bench',
  'feed.cpp',
  'kernel.cpp',
  'main.cpp',
  'map.cpp',
  'measure.cpp',
  'nvcodec.cpp',
  'python.cpp',
  'streaming.cpp',
  'throughput.cpp',
  'waiting.cpp',
  'yardstick.cpp',
  compile_cuda.process('yardstick_cuda.cu'),
  dependencies: support,
)
foreach name : ['torch_calibration.py', 'torch_streams.py', 'torch_video.py']
  configure_file(input: name, output: name, copy: true)
endforeach
