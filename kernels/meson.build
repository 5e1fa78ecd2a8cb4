kernel_sources = files(
  'custom/custom.cpp',
  'expression/functions.cpp',
  'expression/operations.cpp',
  'expression/program.cpp',
  'expression/syntax.cpp',
  'expression/tokens.cpp',
  'expression/translate.cpp',
  'fft/cufft_transforms.cpp',
  'fft/fft.cpp',
  'fft/host_transforms.cpp',
  'fir/fir.cpp',
  'jit/compiler.cpp',
  'jit/nvrtc.cpp',
  'map/interpreter.cpp',
  'map/map.cpp',
  'map/plan.cpp',
  'map/source.cpp',
  'matmul/cublas_product.cpp',
  'matmul/matmul.cpp',
  'npy/array.cpp',
  'npy/header.cpp',
  'reduce/reduce.cpp',
  'runtime/access_log.cpp',
  'runtime/block_pool.cpp',
  'runtime/copy_crew.cpp',
  'runtime/device.cpp',
  'runtime/device_clock.cpp',
  'runtime/fence.cpp',
  'runtime/host_device.cpp',
  'runtime/processors.cpp',
  'runtime/profiler_range.cpp',
  'runtime/streaming_copy.cpp',
  'runtime/toolkit_library.cpp',
  'runtime/watcher.cpp',
  'sample_type.cpp',
  'scale/scale.cpp',
  'series/workspace.cpp',
  'tensor/normalise.cpp',
)

# The headers that NVRTC needs, as pairs of string literals.
kernel_sources += custom_target('shared_headers.inc',
  input: ['custom/chunk.hpp', 'custom/samples.cuh', 'encoding.hpp', 'freestanding.hpp', 'map/loops.cuh', 'map/run.hpp', 'numeric.hpp'],
  output: 'shared_headers.inc',
  command: [find_program('jit/embed'), '@INPUT@'],
  capture: true,
)
kernel_deps = [dependency('threads'), dependency('dl')]
cuda_libdir = '/usr/local/cuda/lib64'
cuda_archs = []
have_nvtx = false
have_cufft = false
have_cublas = false

if nvcc.found()
  # nvcc's own account of a link names the toolkit's folders, however it was installed.
  cuda_includes = []
  cuda_libdirs = []
  foreach word : run_command(nvcc, '--dryrun', 'probe.cu', check: true).stderr().split('"')
    if word.startswith('-I')
      cuda_includes += ['-isystem', word.substring(2)]
    elif word.startswith('-L') and not word.endswith('stubs')
      cuda_libdirs += [word.substring(2), word.substring(2) / '..' / 'lib']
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
  have_cublas = cxx.has_header('cublasLt.h', args: cuda_includes)

  cuda_archs = get_option('cuda-archs')
  if cuda_archs.length() == 0
    known = run_command(nvcc, '--list-gpu-code', check: true).stdout().split()
    # Machine code also runs on later minor versions, so these cover sm_75 to sm_121.
    foreach arch : ['75', '80', '86', '89', '90', '100', '110', '120']
      if 'sm_' + arch in known
        cuda_archs += arch
      endif
    endforeach
  endif

  nvcc_args = [
    '-std=c++20', '-O3', '--fmad=false', '--expt-relaxed-constexpr', '--threads=2',
    '-Xcompiler=-fPIC,-Wall,-Wextra,-ffp-contract=off',
    '-I' + meson.project_source_root(), '-I' + meson.project_build_root(),
    '-gencode=arch=compute_@0@,code=compute_@0@'.format(cuda_archs[-1]),
  ]
  foreach arch : cuda_archs
    nvcc_args += '-gencode=arch=compute_@0@,code=sm_@0@'.format(arch)
  endforeach
  if get_option('werror')
    nvcc_args += ['-Werror=all-warnings', '-Xcompiler=-Werror']
  endif
  # Meson's own CUDA support predates C++20 and CUDA 13 in the versions that distributions ship.
  compile_cuda = generator(nvcc,
    output: '@BASENAME@.cu.o',
    depfile: '@BASENAME@.cu.d',
    arguments: nvcc_args + ['-MD', '-MF', '@DEPFILE@', '-c', '@INPUT@', '-o', '@OUTPUT@'],
  )

  kernel_sources += files(
    'runtime/cuda_context.cpp',
    'runtime/cuda_device.cpp',
    'runtime/cuda_error.cpp',
    'runtime/cuda_module.cpp',
  )
  kernel_sources += compile_cuda.process('scale/scale_cuda.cu', 'series/for_each_cuda.cu', 'tensor/normalise_cuda.cu')
  kernel_deps += cudart
endif

# Built without GStreamer's include path, which keeps the dependency pointing one way.
kernels = static_library('kernels', kernel_sources,
  include_directories: root,
  dependencies: kernel_deps,
  pic: true,
)
