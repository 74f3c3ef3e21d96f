# Only other kernels use this one; see assembler.pxd.
