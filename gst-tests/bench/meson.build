test_targets += executable('cudachunk-bench',
  'axes.cpp',
  'feed.cpp',
  'images.cpp',
  'jobs.cpp',
  'kernel.cpp',
  'libraries.cpp',
  'main.cpp',
  'map.cpp',
  'measure.cpp',
  'nvcodec.cpp',
  'python.cpp',
  'resident.cpp',
  'start.cpp',
  'streaming.cpp',
  'throughput.cpp',
  'waiting.cpp',
  'yardstick.cpp',
  compile_cuda.process('yardstick_cuda.cu'),
  cpp_pch: '../pch/support.hpp',
  dependencies: support,
)
test_targets += executable('cudachunk-bare-context', 'bare_context.cpp', dependencies: cudart)
foreach name : ['cupy_images.py', 'cupy_reader.py', 'cupy_spectrum.py', 'torch_calibration.py', 'torch_streams.py', 'torch_video.py']
  test_targets += fs.copyfile(name)
endforeach
