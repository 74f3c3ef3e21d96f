"""Which multi-actions a process can do, told by their names alone."""
