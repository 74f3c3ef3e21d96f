"""Kernels that decide formulas: an automaton, its game on a state space, the solver, and the evidence."""
