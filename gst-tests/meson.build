support_sources = files(
  'support/busy_stage.cpp',
  'support/child.cpp',
  'support/data.cpp',
  'support/driver_calls.cpp',
  'support/neighbour.cpp',
  'support/pipeline.cpp',
  'support/pixels.cpp',
  'support/probe_device.cpp',
  'support/process.cpp',
  'support/reference.cpp',
  'support/scratch.cpp',
  'support/source.cpp',
  'support/spans.cpp',
  'support/stall.cpp',
  'support/stand_in_library.cpp',
  'support/stock_elements.cpp',
)
support_deps = [gstcudachunk, dependency('dl')]
if nvcc.found()
  support_sources += compile_cuda.process('support/stall_cuda.cu')
  support_deps += cudart
endif
support = declare_dependency(
  dependencies: support_deps,
  link_with: static_library('support', support_sources, dependencies: support_deps),
)

if have_nvtx
  shared_module('nvtx-spy', 'support/nvtx_spy.cpp', dependencies: cudart.partial_dependency(compile_args: true))
endif

stand_in = shared_module('stand-in-nvcodec', 'support/stand_in_plugin.cpp',
  name_prefix: '',
  link_args: '-Wl,-soname,libgstcuda-1.0.so.0',  # Preloaded, it is also a useless version of that.
  cpp_args: '-DPACKAGE="@0@"'.format(meson.project_name()),
  dependencies: dependency('gstreamer-base-1.0', include_type: 'system'),
)

# These need the bridge.
bridge_tests = get_option('nvcodec') ? ['plugins/bridge_test.cpp', 'plugins/stock_test.cpp'] : []

suite = executable('cudachunk-tests',
  'examples_test.cpp',
  'kernels/expression_test.cpp',
  'kernels/npy_test.cpp',
  'kernels/runtime_test.cpp',
  'kernels/scale_test.cpp',
  'plugins/api_test.cpp',
  'plugins/audio_test.cpp',
  'plugins/buffers_test.cpp',
  'plugins/cache_test.cpp',
  'plugins/faults_test.cpp',
  'plugins/files_test.cpp',
  'plugins/gl_test.cpp',
  'plugins/kernel_test.cpp',
  'plugins/life_cycle_test.cpp',
  'plugins/main_job_test.cpp',
  'plugins/map_media_test.cpp',
  'plugins/map_test.cpp',
  'plugins/names_test.cpp',
  'plugins/ordering_test.cpp',
  'plugins/property_test.cpp',
  'plugins/refusals_test.cpp',
  'plugins/series_test.cpp',
  'plugins/streaming_test.cpp',
  'plugins/tensor_test.cpp',
  'plugins/tracer_test.cpp',
  'plugins/upload_test.cpp',
  'plugins/video_test.cpp',
  'plugins/zip_test.cpp',
  'support/fixture.cpp',
  'support/main.cpp',
  'support/stock.cpp',
  bridge_tests,
  tsan_glib,
  dependencies: [support, gtest, gst_check, json, dependency('gstreamer-controller-1.0', include_type: 'system')],
  # Optimising the assertions would triple the time that the suite takes to build.
  override_options: ['optimization=1'],
)
suite_env = environment({'GST_REGISTRY': meson.project_build_root() / 'registry.bin'})
suite_env.prepend('GST_PLUGIN_PATH', meson.project_build_root() / 'plugins')
suite_env.append('PATH', meson.project_build_root() / 'examples', meson.project_build_root() / 'plugins')
test('suite', suite, depends: [plugins, stand_in], env: suite_env, timeout: 0)

# Only so that the compiler and the linter see them: fuzz/run builds them with libFuzzer.
foreach name : ['expression', 'npy']
  static_library('fuzz-' + name, 'fuzz' / name + '.cpp', include_directories: root)
endforeach

if nvcc.found()
  executable('cudachunk-scenario', 'scenario.cpp', dependencies: support)
  subdir('bench')
endif
