project('gst-cudachunk', 'cpp',
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>= 1.0',
  default_options: ['cpp_std=c++20', 'warning_level=3', 'buildtype=debugoptimized'],
)

# Each is cudachunkNAME, from plugins/elements/NAME and, if it has an operation of its own,
# kernels/operations/NAME.
elements = [
  'batch',
  'convolve',
  'download',
  'fft',
  'filesink',
  'filesrc',
  'fir',
  'iir',
  'infer',
  'kernel',
  'map',
  'matmul',
  'mel',
  'reduce',
  'resample',
  'scale',
  'select',
  'tensor',
  'upload',
  'videosrc',
  'view',
  'zip',
]

fs = import('fs')
cxx = meson.get_compiler('cpp')
root = include_directories('.')

add_project_arguments(
  '-Wshadow', '-Wconversion', '-Wno-sign-conversion', '-Wno-missing-field-initializers',
  # The back ends agree bit for bit only if neither fuses a multiplication with an addition.
  '-ffp-contract=off',
  # Inline unref functions would make Owned<GstBuffer, gst_buffer_unref> differ between files.
  '-DGST_DISABLE_MINIOBJECT_INLINE_FUNCTIONS',
  language: 'cpp',
)

if cxx.get_id() == 'clang'
  # GStreamer's own macros mix enumerations.
  add_project_arguments('-Wno-deprecated-enum-enum-conversion', '-fpch-instantiate-templates', language: 'cpp')
endif

gst_version = '>= 1.22'
gst_deps = []
foreach name : ['gstreamer-1.0', 'gstreamer-base-1.0', 'gstreamer-audio-1.0', 'gstreamer-video-1.0']
  gst_deps += dependency(name, version: gst_version, include_type: 'system')
endforeach

nvcc = find_program('nvcc', '/usr/local/cuda/bin/nvcc', required: get_option('cuda'))
cuda_major = '13'
if nvcc.found()
  # Meson would take the year of nvcc's copyright for its version.
  cuda_major = run_command(nvcc, '--version', check: true).stdout().split('release ')[1].split('.')[0]
  assert(cuda_major.to_int() >= 12, 'nvcc 12 or later is needed. -Dcuda=disabled builds without it.')
endif

subdir('kernels')

config = configuration_data()
config.set10('CUDACHUNK_HAVE_CUDA', nvcc.found())
config.set10('CUDACHUNK_HAVE_CUBLAS', have_cublas)
config.set10('CUDACHUNK_HAVE_CUFFT', have_cufft)
config.set10('CUDACHUNK_HAVE_JSON', cxx.has_header('nlohmann/json.hpp'))
config.set10('CUDACHUNK_HAVE_KISSFFT', cxx.has_header('kissfft/kissfft.hh'))
config.set10('CUDACHUNK_HAVE_NVCODEC', get_option('nvcodec'))
config.set10('CUDACHUNK_HAVE_NVTX', have_nvtx)
foreach name, found : store_found
  config.set10('CUDACHUNK_HAVE_' + name.to_upper(), found)
endforeach
config.set_quoted('CUDACHUNK_CUDA_LIBDIR', get_option('cuda-libdir') != '' ? get_option('cuda-libdir') : cuda_libdir)
config.set_quoted('CUDACHUNK_CUDA_MAJOR', cuda_major)
config.set_quoted('CUDACHUNK_CUFFT_MAJOR', cufft_major)
config.set_quoted('CUDACHUNK_VERSION', meson.project_version())
configure_file(output: 'config.hpp', configuration: config)

subdir('plugins')

# The library of the build folder is for this machine alone, so another one is installed.
if install_archs != cuda_archs
  shared_library('gstcudachunk-1.0', compile_cuda_to_install.process(cuda_sources),
    kwargs: library_options,
    install: true,
  )
endif

install_subdir('examples', install_dir: get_option('datadir') / 'gst-cudachunk', exclude_files: 'meson.build')

gtest = dependency('gmock', required: get_option('tests'), include_type: 'system')
gst_check = dependency('gstreamer-check-1.0', required: get_option('tests'), include_type: 'system')
json = dependency('nlohmann_json', required: get_option('tests'), include_type: 'system')
example_targets = []
python_test_targets = []
test_targets = []
if gtest.found() and gst_check.found() and json.found()
  sanitizer_support = []
  foreach sanitizer, source : {'address': 'lsan_glib.cpp', 'thread': 'tsan_glib.cpp'}
    if get_option('b_sanitize').contains(sanitizer)
      sanitizer_support += files('gst-tests/support' / source)
    endif
  endforeach
  subdir('examples')
  subdir('gst-tests')
endif

# ./dev builds no more of these than it needs.
alias_target('with-plugins', plugin_targets)
alias_target('with-examples', plugin_targets, example_targets)
alias_target('with-python-tests', plugin_targets, example_targets, python_test_targets)
alias_target('with-tests', plugin_targets, example_targets, python_test_targets, test_targets)

summary(store_found, section: 'Libraries for HDF5, Zarr and TIFF', bool_yn: true)
summary('CUDA back end', nvcc.found() ? 'sm_' + ', sm_'.join(cuda_archs) : 'no (host only)')
if install_archs != cuda_archs
  summary('When installed', 'sm_' + ', sm_'.join(install_archs))
endif
