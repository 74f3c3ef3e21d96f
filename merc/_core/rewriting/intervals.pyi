# Only other kernels use this one; see intervals.pxd.
