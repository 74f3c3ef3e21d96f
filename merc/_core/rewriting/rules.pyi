# Only other kernels use this one; see rules.pxd.
