# Builds against an installed gst-cudachunk. Then: GST_PLUGIN_PATH=. gst-inspect-1.0 cudainvert

NVCC ?= $(or $(shell command -v nvcc),/usr/local/cuda/bin/nvcc)
PACKAGES = gstcudachunk-1.0 gstreamer-base-1.0

libgstcudainvert.so: invert.o invert_kernel.o
	$(NVCC) -shared -o $@ $^ -L$(dir $(NVCC))../lib $(shell pkg-config --libs-only-L --libs-only-l $(PACKAGES)) \
	  -Xlinker -rpath,$(shell pkg-config --variable=libdir gstcudachunk-1.0)

invert.o: invert.c invert_kernel.h
	$(CC) -O2 -Wall -Wextra -fPIC $(shell pkg-config --cflags $(PACKAGES)) -c $<

invert_kernel.o: invert_kernel.cu invert_kernel.h
	$(NVCC) -O2 -Xcompiler=-fPIC -c $<
