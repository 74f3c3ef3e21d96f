# Only other kernels use this one; see scanner.pxd.
