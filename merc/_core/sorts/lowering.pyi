# Only other kernels use this one; see lowering.pxd.
