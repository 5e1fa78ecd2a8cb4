executable('cudachunk-bench',
  'feed.cpp',
  'jobs.cpp',
  'kernel.cpp',
  'libraries.cpp',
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
foreach name : ['cupy_spectrum.py', 'torch_calibration.py', 'torch_streams.py', 'torch_video.py']
  configure_file(input: name, output: name, copy: true)
endforeach
