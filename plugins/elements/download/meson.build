plugin_sources += files('audio_output.cpp', 'download.cpp', 'gl_output.cpp', 'outbox.cpp', 'video_output.cpp')
