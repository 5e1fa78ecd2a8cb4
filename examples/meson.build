gst_app = dependency('gstreamer-app-1.0', include_type: 'system')

foreach name : ['demo', 'embed']
  executable(name, name + '.cpp', tsan_glib, dependencies: [gst_app, dependency('threads')])
endforeach
configure_file(input: 'launch-lines', output: 'launch-lines', copy: true)
