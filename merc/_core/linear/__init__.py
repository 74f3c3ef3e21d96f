"""The inner loops of linearisation. `merc/linear/__init__.py` explains the method and its words.

Start at `steps.pxd`. `algebra` simplifies and joins steps, and the other kernels are stages that use it.
"""
