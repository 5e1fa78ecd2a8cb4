core_sources = files(
  'core/api/api.cpp',
  'core/api/description.cpp',
  'core/api/dlpack.cpp',
  'core/api/loan.cpp',
  'core/api/outside.cpp',
  'core/api/python.cpp',
  'core/caps.cpp',
  'core/device_choice.cpp',
  'core/device_stage.cpp',
  'core/element_type.cpp',
  'core/error.cpp',
  'core/files.cpp',
  'core/format.cpp',
  'core/frame_times.cpp',
  'core/intake.cpp',
  'core/item.cpp',
  'core/item_clock.cpp',
  'core/kernel_cache.cpp',
  'core/lane.cpp',
  'core/memory.cpp',
  'core/metadata.cpp',
  'core/named_values.cpp',
  'core/negotiation.cpp',
  'core/neighbours.cpp',
  'core/number_list.cpp',
  'core/nvcodec/contexts.cpp',
  'core/nvcodec/frame.cpp',
  'core/nvcodec/inlet.cpp',
  'core/nvcodec/library.cpp',
  'core/nvcodec/outlet.cpp',
  'core/packings.cpp',
  'core/planes.cpp',
  'core/position.cpp',
  'core/progress.cpp',
  'core/retype.cpp',
  'core/series_caps.cpp',
  'core/series_stage.cpp',
  'core/shard.cpp',
  'core/stage.cpp',
  'core/stopwatch.cpp',
  'core/tensor_format.cpp',
  'core/timeline.cpp',
  'core/transform.cpp',
)
if get_option('nvcodec')
  core_sources += files('core/nvcodec/stock_library.cpp')
elif get_option('short-names')
  warning('Without the nvcodec bridge, the short names break pipelines of stock CUDA elements.')
endif

element_sources = files(
  'download/download_stage.cpp',
  'download/gl_output.cpp',
  'download/outbox.cpp',
  'fft/fft_stage.cpp',
  'filesink/draft.cpp',
  'filesink/error_watch.cpp',
  'filesink/file_sink.cpp',
  'filesink/npy_array.cpp',
  'filesrc/file_source.cpp',
  'filesrc/input_file.cpp',
  'filesrc/rank.cpp',
  'filesrc/read_ahead.cpp',
  'fir/fir_stage.cpp',
  'kernel/kernel_settings.cpp',
  'kernel/kernel_stage.cpp',
  'kernel/launches.cpp',
  'map/arrays.cpp',
  'map/map_stage.cpp',
  'map/mapper.cpp',
  'map/runs.cpp',
  'matmul/matmul_stage.cpp',
  'reduce/reduce_stage.cpp',
  'scale/scale_stage.cpp',
  'tensor/tensor_settings.cpp',
  'tensor/tensor_stage.cpp',
  'tracer/options.cpp',
  'tracer/overlap.cpp',
  'tracer/picture.cpp',
  'tracer/recorder.cpp',
  'tracer/run.cpp',
  'tracer/text.cpp',
  'tracer/trace_file.cpp',
  'tracer/tracer.cpp',
  'upload/cut.cpp',
  'upload/feeder.cpp',
  'upload/frames.cpp',
  'upload/gatherer.cpp',
  'upload/large_reads.cpp',
  'upload/sniffer.cpp',
  'upload/stamps.cpp',
  'upload/upload_caps.cpp',
  'upload/upload_settings.cpp',
  'upload/upload_stage.cpp',
  'upload/uploader.cpp',
  'zip/collector.cpp',
  'zip/lining_up.cpp',
  'zip/zip_stage.cpp',
)

public = include_directories('core/include')

# The elements live in the library, because two plugins register the same types.
exports = meson.current_source_dir() / 'core' / 'exports.map'
libgstcudachunk = shared_library('gstcudachunk-1.0', core_sources, element_sources,
  include_directories: [root, public],
  dependencies: [gst_deps, dependency('dl')],
  link_whole: kernels,
  # GTypes and caps outlive any plugin, so the code behind them must never be unloaded.
  link_args: ['-Wl,--version-script=' + exports, '-Wl,-z,nodelete'],
  link_depends: exports,
  soversion: 0,
  install: true,
)
install_headers('core/include/gst/cudachunk/cudachunk.h', subdir: 'gstreamer-1.0/gst/cudachunk')
import('pkgconfig').generate(
  name: 'gst-cudachunk',
  filebase: 'gstcudachunk-1.0',
  description: 'GStreamer buffers on a GPU, ordered by CUDA events',
  libraries: ['-L${libdir}', '-lgstcudachunk-1.0'],
  requires: 'gstreamer-1.0',
  subdirs: 'gstreamer-1.0',
  variables: {'pluginsdir': '${libdir}/gstreamer-1.0'},
)
gstcudachunk = declare_dependency(
  include_directories: [root, public],
  dependencies: [gst_deps, dependency('threads')],
  link_with: libgstcudachunk,
)

plugin_sources = {'gstcudachunk': 'plugin.cpp'}
if get_option('short-names')
  plugin_sources += {'gstcudachunknames': 'short_names/plugin.cpp'}
  configure_file(input: 'short_names/rescan-nvcodec', output: 'rescan-nvcodec', copy: true)
endif
plugins = []
foreach name, source : plugin_sources
  plugins += shared_module(name, source,
    cpp_args: '-DPACKAGE="@0@"'.format(meson.project_name()),
    dependencies: gstcudachunk,
    install: true,
    install_dir: get_option('libdir') / 'gstreamer-1.0',
    install_rpath: '$ORIGIN/..',
  )
endforeach
