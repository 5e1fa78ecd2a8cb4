support_sources = files(
  'support/child.cpp',
  'support/data.cpp',
  'support/device/busy_stage.cpp',
  'support/device/probe_device.cpp',
  'support/device/stall.cpp',
  'support/nvcodec/driver_calls.cpp',
  'support/nvcodec/neighbour.cpp',
  'support/nvcodec/stand_in_library.cpp',
  'support/nvcodec/stock_elements.cpp',
  'support/pipeline.cpp',
  'support/pixels.cpp',
  'support/process.cpp',
  'support/reference.cpp',
  'support/scratch.cpp',
  'support/source.cpp',
  'support/spans.cpp',
)
support_deps = [gstcudachunk, dependency('dl')]
if nvcc.found()
  support_sources += compile_cuda.process('support/device/stall_cuda.cu')
  support_deps += cudart
endif
support = declare_dependency(
  dependencies: support_deps,
  link_with: static_library('support', support_sources, dependencies: support_deps, cpp_pch: 'pch/support.hpp'),
)

if have_nvtx
  test_targets += shared_module('nvtx-spy', 'support/device/nvtx_spy.cpp', dependencies: cudart.partial_dependency(compile_args: true))
endif

python_test_targets += shared_module('late-main-loop', 'support/late_main_loop.cpp',
  dependencies: [dependency('glib-2.0', include_type: 'system'), dependency('dl')],
)

stand_in = shared_module('stand-in-nvcodec', 'support/nvcodec/stand_in_plugin.cpp',
  name_prefix: '',
  link_args: '-Wl,-soname,libgstcuda-1.0.so.0',  # Preloaded, it is also a useless version of that.
  cpp_args: '-DPACKAGE="@0@"'.format(meson.project_name()),
  dependencies: dependency('gstreamer-base-1.0', include_type: 'system'),
)

subdir('recipe')

# These need the bridge.
bridge_tests = get_option('nvcodec') ? ['plugins/nvcodec/bridge_test.cpp', 'plugins/nvcodec/stock_test.cpp'] : []

suite = executable('cudachunk-tests',
  'examples_test.cpp',
  'kernels/cache_test.cpp',
  'kernels/expression_test.cpp',
  'kernels/npy_test.cpp',
  'kernels/runtime_test.cpp',
  'kernels/scale_test.cpp',
  'plugins/api/api_test.cpp',
  'plugins/elements/batch_test.cpp',
  'plugins/elements/colour_tags_test.cpp',
  'plugins/elements/files_test.cpp',
  'plugins/elements/gl_test.cpp',
  'plugins/elements/kernel_test.cpp',
  'plugins/elements/map_media_test.cpp',
  'plugins/elements/map_test.cpp',
  'plugins/elements/series_test.cpp',
  'plugins/elements/stores_test.cpp',
  'plugins/elements/tensor_test.cpp',
  'plugins/elements/upload_test.cpp',
  'plugins/elements/zip_test.cpp',
  'plugins/format/audio_test.cpp',
  'plugins/format/video_test.cpp',
  'plugins/nvcodec/names_test.cpp',
  'plugins/python/function_test.cpp',
  'plugins/settings/cache_test.cpp',
  'plugins/settings/numbers_test.cpp',
  'plugins/settings/refusals_test.cpp',
  'plugins/stage/behaviour_test.cpp',
  'plugins/stage/buffers_test.cpp',
  'plugins/stage/caps_memo_test.cpp',
  'plugins/stage/cost_test.cpp',
  'plugins/stage/faults_test.cpp',
  'plugins/stage/life_cycle_test.cpp',
  'plugins/stage/main_job_test.cpp',
  'plugins/stage/ordering_test.cpp',
  'plugins/stage/property_test.cpp',
  'plugins/stage/states_test.cpp',
  'plugins/stage/streaming_test.cpp',
  'plugins/tracer/tracer_test.cpp',
  'support/fixture.cpp',
  'support/heap_count.cpp',
  'support/main.cpp',
  'support/nvcodec/stock.cpp',
  bridge_tests,
  sanitizer_support,
  dependencies: [support, gtest, gst_check, json, dependency('gstreamer-controller-1.0', include_type: 'system')],
  link_with: recipe,
  cpp_pch: 'pch/suite.hpp',
  # Optimising the assertions would triple the time that the suite takes to build.
  override_options: ['optimization=0'],
)
test_targets += [stand_in, suite]
suite_env = environment({'GST_REGISTRY': meson.project_build_root() / 'registry.bin'})
suite_env.prepend('GST_PLUGIN_PATH', meson.project_build_root() / 'plugins')
suite_env.append('PATH', meson.project_build_root() / 'examples', meson.project_build_root() / 'plugins')
test('suite', suite, depends: [plugin_targets, example_targets, test_targets], env: suite_env, timeout: 0)

# Only so that the compiler and the linter see them: fuzz/run builds them with libFuzzer.
foreach name : ['expression', 'npy', 'store']
  test_targets += static_library('fuzz-' + name, 'fuzz' / name + '.cpp', include_directories: root)
endforeach

if nvcc.found()
  test_targets += executable('cudachunk-scenario', 'scenario.cpp', dependencies: support)
  subdir('bench')
endif
