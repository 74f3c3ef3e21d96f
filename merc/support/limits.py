"""The stated limits. docs/limits.md says what happens past each."""

MAX_TEXT = 128 << 20  # characters
MAX_AUT = 4 << 30  # bytes
MAX_LTS = 2 << 30  # bytes
MAX_NESTING = 250_000  # levels of the syntax tree
MAX_SUMMANDS = 1_000_000
MAX_COMPONENTS = 20_000
MAX_REWRITE_STEPS = 100_000_000  # for one expression, or one summand in one state
MAX_ENUMERATED = 2_000_000  # candidate values, likewise
MAX_NUMBER_BITS = 1 << 20
MAX_PRINTED = 20_000_000  # symbols in the text of one term
MAX_STATES = 20_000_000  # unless the caller gives a number
MAX_LABELS = 1_000_000  # different ones in a state space, likewise
MAX_ALPHABET = 4096  # multi-actions; a larger alphabet is unknown


class TooLargeToPrint(Exception):
    """A term is past MAX_PRINTED. Printers do not know the file, so `guarded` words the error."""
