# Only other kernels use this one; see routines.pxd.
