kernel_sources += files('cublas_product.cpp', 'matmul.cpp')
