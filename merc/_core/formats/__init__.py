"""The bit stream of mCRL2's binary files."""
