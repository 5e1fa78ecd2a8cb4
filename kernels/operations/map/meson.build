kernel_sources += files(
  'compiled_map.cpp',
  'interpreter.cpp',
  'map.cpp',
  'plan.cpp',
  'runs.cpp',
  'source.cpp',
)
