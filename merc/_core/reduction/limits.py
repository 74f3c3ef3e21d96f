"""How these kernels refuse. The argument is the limit that the caller gave."""


class TooLarge(Exception):
    """There is too much to store."""


class TooSlow(TooLarge):
    """There is too much to look at."""
