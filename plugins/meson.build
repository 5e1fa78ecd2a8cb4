plugin_sources = files(
  'api/api.cpp',
  'api/description.cpp',
  'api/dlpack.cpp',
  'api/loan.cpp',
  'api/outside.cpp',
  'doctor/doctor.cpp',
  'doctor/gpus.cpp',
  'format/caps.cpp',
  'format/compute_caps.cpp',
  'format/format.cpp',
  'format/layouts.cpp',
  'format/output_caps.cpp',
  'format/packings.cpp',
  'format/pictures.cpp',
  'format/planes.cpp',
  'format/tensor_format.cpp',
  'gobject/error.cpp',
  'gobject/log.cpp',
  'gobject/property.cpp',
  'gobject/regex.cpp',
  'memory/device_choice.cpp',
  'memory/device_input.cpp',
  'memory/foreign.cpp',
  'memory/memory.cpp',
  'nvcodec/contexts.cpp',
  'nvcodec/frame.cpp',
  'nvcodec/frame_reader.cpp',
  'nvcodec/frame_writer.cpp',
  'nvcodec/library.cpp',
  'python/arrays.cpp',
  'python/calls.cpp',
  'python/capsules.cpp',
  'python/exports.cpp',
  'python/function.cpp',
  'python/function_chunks.cpp',
  'python/results.cpp',
  'python/shapes.cpp',
  'python/windows.cpp',
  'settings/coefficients.cpp',
  'settings/edges.cpp',
  'settings/files.cpp',
  'settings/kernel_cache.cpp',
  'settings/named_values.cpp',
  'settings/number_lists.cpp',
  'settings/number_table.cpp',
  'settings/number_text.cpp',
  'settings/onnx_library.cpp',
  'settings/wav_file.cpp',
  'stage/compute_chunks.cpp',
  'stage/compute_selection.cpp',
  'stage/compute_shards.cpp',
  'stage/compute_stage.cpp',
  'stage/device_stage.cpp',
  'stage/element_type.cpp',
  'stage/places.cpp',
  'stage/refusal.cpp',
  'stage/shard_planning.cpp',
  'stage/stage.cpp',
  'stream/bus_watch.cpp',
  'stream/caps_memo.cpp',
  'stream/ending.cpp',
  'stream/eos_cause.cpp',
  'stream/frame_records.cpp',
  'stream/frame_times.cpp',
  'stream/item_rate.cpp',
  'stream/launch.cpp',
  'stream/metadata.cpp',
  'stream/negotiation.cpp',
  'stream/neighbours.cpp',
  'stream/rank.cpp',
  'stream/segments.cpp',
  'stream/shard.cpp',
  'stream/stream_clock.cpp',
  'stream/trim.cpp',
  'stream/waiting_gaps.cpp',
  'tracer/options.cpp',
  'tracer/overlap.cpp',
  'tracer/picture.cpp',
  'tracer/recorder.cpp',
  'tracer/run.cpp',
  'tracer/text.cpp',
  'tracer/trace_file.cpp',
  'tracer/tracer.cpp',
)
if get_option('nvcodec')
  plugin_sources += files('nvcodec/stock_library.cpp')
elif get_option('short-names')
  warning('Without the nvcodec bridge, the short names break pipelines of stock CUDA elements.')
endif

each_element = []
foreach name : elements
  subdir('elements' / name)
  each_element += 'DO(@0@)'.format(name)
endforeach
configure_file(output: 'element_list.hpp',
  configuration: {'CUDACHUNK_FOR_EACH_ELEMENT(DO)': ' '.join(each_element)},
)

public = include_directories('api/include')

# The elements live in the library, because two plugins register the same types.
exports = meson.current_source_dir() / 'exports.map'
library_options = {
  'link_whole': [
    kernels,
    static_library('elements', plugin_sources,
      include_directories: [root, public],
      dependencies: [gst_deps, dependency('dl')],
      cpp_pch: 'pch/plugins.hpp',
      pic: true,
    ),
  ],
  # GTypes and caps outlive any plugin, so the code behind them must never be unloaded.
  'link_args': ['-Wl,--version-script=' + exports, '-Wl,-z,nodelete'],
  'link_depends': exports,
  'soversion': 0,
}
libgstcudachunk = shared_library('gstcudachunk-1.0',
  nvcc.found() ? compile_cuda.process(cuda_sources) : [],
  kwargs: library_options,
  install: install_archs == cuda_archs,
)
install_headers('api/include/gst/cudachunk/cudachunk.h', subdir: 'gstreamer-1.0/gst/cudachunk')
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

plugin_targets = []
modules = {'gstcudachunk': 'plugin.cpp'}
if get_option('short-names')
  modules += {'gstcudachunknames': 'nvcodec/short_names/plugin.cpp'}
  plugin_targets += fs.copyfile('nvcodec/short_names/rescan-nvcodec')
endif
foreach name, source : modules
  plugin_targets += shared_module(name, source,
    cpp_args: '-DPACKAGE="@0@"'.format(meson.project_name()),
    dependencies: gstcudachunk,
    install: true,
    install_dir: get_option('libdir') / 'gstreamer-1.0',
    install_rpath: '$ORIGIN/..',
  )
endforeach

plugin_targets += executable('cudachunk-doctor', 'doctor/main.cpp',
  dependencies: gstcudachunk,
  install: true,
  install_rpath: '$ORIGIN/..' / get_option('libdir'),
)
