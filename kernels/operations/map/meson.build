kernel_sources += files(
  'compiled_map.cpp',
  'interpreter.cpp',
  'map.cpp',
  'plan.cpp',
  'regions.cpp',
  'source.cpp',
)
