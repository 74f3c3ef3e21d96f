# Only other kernels use this one; see vectors.pxd.
