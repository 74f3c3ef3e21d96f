# Only other kernels use this one; see heap.pxd.
