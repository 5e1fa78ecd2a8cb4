plugin_sources += files('download.cpp', 'gl_output.cpp', 'outbox.cpp', 'video_output.cpp')
