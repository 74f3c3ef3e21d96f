"""What every kernel builds on: growing arrays, interning, and checks for stack depth and signals."""
