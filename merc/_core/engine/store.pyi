# Only other kernels use this one; see store.pxd.
