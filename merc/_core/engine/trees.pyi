# Only other kernels use this one; see trees.pxd.
