# Only other kernels use this one; see translation.pxd.
