kernel_sources += files('infer.cpp', 'model.cpp', 'onnx_runtime.cpp', 'runner.cpp', 'session.cpp')
cuda_sources += files('conversion.cu')
