gst_app = dependency('gstreamer-app-1.0', include_type: 'system')

foreach name : ['demo', 'embed']
  example_targets += executable(name, name + '.cpp', sanitizer_support, dependencies: [gst_app, dependency('threads')])
endforeach
foreach name : ['launch-lines', 'blur.cu', 'diffuse.cu', 'batches.py', 'jobs', 'make_inputs.py', 'draw_spectra.py', 'signals', 'make_signals.py',
  'classify.py', 'detect.py', 'pretrained.py']
  example_targets += fs.copyfile(name)
endforeach

# For the tests and the linter. Its own Makefile builds it as an outside project would.
if nvcc.found()
  add_languages('c', native: false)
  example_targets += shared_module('gstcudainvert', 'own-element/invert.c', compile_cuda.process('own-element/invert_kernel.cu'),
    include_directories: public,
    link_with: libgstcudachunk,
    dependencies: [dependency('gstreamer-base-1.0', include_type: 'system'), cudart],
  )
endif
