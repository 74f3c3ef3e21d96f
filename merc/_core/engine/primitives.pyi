# Only other kernels use this one; see primitives.pxd.
