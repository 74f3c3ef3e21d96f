# Only other kernels use this one; see compiler.pxd.
