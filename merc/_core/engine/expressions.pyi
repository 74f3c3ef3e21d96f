# Only other kernels use this one; see expressions.pxd.
