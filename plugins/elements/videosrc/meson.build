plugin_sources += files('colour_tags.cpp', 'decoder.cpp', 'demuxer.cpp', 'frame_choice.cpp', 'frame_clock.cpp', 'inlet.cpp', 'key_frames.cpp', 'reader.cpp', 'videosrc.cpp')
