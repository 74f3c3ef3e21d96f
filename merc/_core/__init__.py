"""The Cython kernels. They work on integers and arrays, and know nothing of files or message wording."""
