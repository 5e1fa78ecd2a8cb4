gst_app = dependency('gstreamer-app-1.0', include_type: 'system')

foreach name : ['demo', 'embed']
  executable(name, name + '.cpp', tsan_glib, dependencies: [gst_app, dependency('threads')])
endforeach
foreach name : ['launch-lines', 'blur.cu', 'diffuse.cu']
  configure_file(input: name, output: name, copy: true)
endforeach
