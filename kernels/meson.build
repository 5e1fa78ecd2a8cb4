kernel_sources = files(
  'expression/fractions.cpp',
  'expression/functions.cpp',
  'expression/operations.cpp',
  'expression/program.cpp',
  'expression/syntax.cpp',
  'expression/tokens.cpp',
  'expression/translate.cpp',
  'jit/compiler.cpp',
  'jit/nvrtc.cpp',
  'layout.cpp',
  'runtime/access_log.cpp',
  'runtime/block_pool.cpp',
  'runtime/cache.cpp',
  'runtime/cuda/toolkit_library.cpp',
  'runtime/device.cpp',
  'runtime/fence.cpp',
  'runtime/host/copy_threads.cpp',
  'runtime/host/device.cpp',
  'runtime/host/processors.cpp',
  'runtime/host/streaming_copy.cpp',
  'runtime/lane.cpp',
  'runtime/log.cpp',
  'runtime/slab_pool.cpp',
  'runtime/timing/device_clock.cpp',
  'runtime/timing/profiler_range.cpp',
  'runtime/timing/progress.cpp',
  'runtime/timing/stopwatch.cpp',
  'runtime/timing/timeline.cpp',
  'runtime/watcher.cpp',
  'sample_type.cpp',
  'unpack/nvcomp.cpp',
  'unpack/packed_batch.cpp',
  'unpack/scheme.cpp',
  'unpack/tables.cpp',
  'unpack/unpacker.cpp',
)
cuda_sources = files('unpack/jobs.cu')

subdir('formats')
subdir('operations/common')
foreach name : elements
  if fs.is_dir('operations' / name)
    subdir('operations' / name)
  endif
endforeach

# The headers that NVRTC needs, as pairs of string literals.
kernel_sources += custom_target('shared_headers.inc',
  input: [
    'encoding.hpp',
    'freestanding.hpp',
    'numeric.hpp',
    'operations/edge.hpp',
    'operations/kernel/chunk.hpp',
    'operations/kernel/samples.cuh',
    'operations/map/loops.cuh',
    'operations/map/region.hpp',
    'operations/map/stencil.cuh',
  ],
  output: 'shared_headers.inc',
  command: [find_program('jit/embed'), '@INPUT@'],
  capture: true,
)
kernel_deps = [dependency('threads'), dependency('dl'), store_deps]
cuda_libdir = '/usr/local/cuda/lib64'
cuda_archs = []
install_archs = []
have_nvtx = false
have_cufft = false
have_cublas = false
cufft_major = '12'

if nvcc.found()
  # nvcc's own account of a link names the toolkit's folders, however it was installed.
  cuda_includes = []
  cuda_libdirs = []
  foreach word : run_command(nvcc, '--dryrun', 'probe.cu', check: true).stderr().split('"')
    if word.startswith('-I')
      cuda_includes += ['-isystem', word.substring(2)]
    elif word.startswith('-L') and not word.endswith('stubs')
      # NVIDIA's wheels have lib, though their nvcc names lib64.
      folder = word.substring(2)
      cuda_libdirs += fs.is_dir(folder) ? folder : fs.parent(folder) / 'lib'
    endif
  endforeach
  cudart = declare_dependency(
    compile_args: cuda_includes,
    dependencies: [
      cxx.find_library('cudart_static', dirs: cuda_libdirs, static: true),
      cxx.find_library('rt'),
      dependency('dl'),
      dependency('threads'),
    ],
  )

  cuda_libdir = cuda_libdirs[-1]
  have_nvtx = cxx.has_header('nvtx3/nvToolsExt.h', args: cuda_includes)
  have_cufft = cxx.has_header('cufft.h', args: cuda_includes)
  if have_cufft
    cufft_major = cxx.get_define('CUFFT_VER_MAJOR', prefix: '#include <cufft.h>', args: cuda_includes)
  endif
  have_cublas = cxx.has_header('cublasLt.h', args: cuda_includes)

  known = run_command(nvcc, '--list-gpu-code', check: true).stdout().split()
  # Machine code also runs on later minor versions, so these cover sm_75 to sm_121.
  usual_archs = []
  foreach arch : ['75', '80', '86', '89', '90', '100', '110', '120']
    if 'sm_' + arch in known
      usual_archs += arch
    endif
  endforeach
  install_archs = usual_archs
  if get_option('cuda-archs') == ['native']
    smi = find_program('nvidia-smi', required: false)
    query = [smi, '--query-gpu=compute_cap', '--format=csv,noheader']
    present = smi.found() ? run_command(query, check: false).stdout().replace('.', '').split() : []
    foreach arch : present
      if 'sm_' + arch in known and arch not in cuda_archs
        cuda_archs += arch
      endif
    endforeach
    # Any GPU can compile the PTX of the oldest architecture when it loads it.
    cuda_archs = cuda_archs != [] ? cuda_archs : [install_archs[0]]
  else
    install_archs = get_option('cuda-archs') != [] ? get_option('cuda-archs') : install_archs
    cuda_archs = install_archs
  endif

  nvcc_args = [
    '-std=c++20', '-O3', '--fmad=false', '--expt-relaxed-constexpr', '--threads=2',
    '-Xcompiler=-fPIC,-Wall,-Wextra,-ffp-contract=off',
    '-I@SOURCE_ROOT@', '-I@BUILD_ROOT@',
    '@EXTRA_ARGS@', '-MD', '-MF', '@DEPFILE@', '-c', '@INPUT@', '-o', '@OUTPUT@',
  ]
  if get_option('werror')
    nvcc_args += ['-Werror=all-warnings', '-Xcompiler=-Werror']
  endif
  # Meson puts ccache before its own compilers only.
  ccache = find_program('ccache', required: false)
  # Meson's own CUDA support predates C++20 and CUDA 13 in the versions that distributions ship.
  generators = []
  foreach archs : [cuda_archs, install_archs]
    code = []
    foreach arch : archs
      # Making PTX takes most of the time, so the usual architectures share two kinds of it.
      ptx = arch
      if archs == usual_archs
        ptx = arch.to_int() < 90 ? archs[0] : '90'
      endif
      code += '-gencode=arch=compute_@0@,code=sm_@1@'.format(ptx, arch)
    endforeach
    code += '-gencode=arch=compute_@0@,code=compute_@0@'.format(ptx)
    generators += generator(ccache.found() ? ccache : nvcc,
      output: '@BASENAME@.cu.o',
      depfile: '@BASENAME@.cu.d',
      arguments: (ccache.found() ? [nvcc.full_path()] : []) + nvcc_args + code,
    )
  endforeach
  compile_cuda = generators[0]
  compile_cuda_to_install = generators[1]

  kernel_sources += files(
    'runtime/cuda/context.cpp',
    'runtime/cuda/device.cpp',
    'runtime/cuda/error.cpp',
    'runtime/cuda/graph.cpp',
    'runtime/cuda/module.cpp',
  )
  kernel_deps += cudart
endif

# Built without GStreamer's include path, which keeps the dependency pointing one way.
kernels = static_library('kernels', kernel_sources,
  include_directories: root,
  dependencies: kernel_deps,
  cpp_pch: 'pch/kernels.hpp',
  pic: true,
)
