"""Files that cannot be read or written, and inputs too large for the machine."""

ERRORS = {
    "unreadable": "cannot read this file: {reason}",
    "unwritable": "cannot write this file: {reason}",
    "bad-lps": "this is not a valid .lps file: {reason}",
    "lps-version": "this .lps file has format version {found}; merc reads {wanted}, of mCRL2 202407 to 202607",
    "bad-lts": "this is not a valid .lts file: {reason}",
    "lts-version": "this .lts file has format version {found}; merc reads {wanted}, of mCRL2 202407 to 202607",
    "untyped-labels": "an .lts file needs declared actions, and these labels are only text",
    "bad-manifest": "this is not a valid manifest: {reason}",
    "output-is-input": "the output would overwrite the input",
    "output-is-specification": "the output would replace a specification that merc did not write",
    "wrong-suffix": "{what} cannot be stored as {suffix}",
    "conflicting-components": "{what} is not the same in {other}",
    "foreign-file": "this file is in the way, and is not part of a network that merc stored",
    "unknown-format": "the name must end in {suffixes}",
    "size-limit": "the input is larger than the limit of {limit} MB",
    "recursion-limit": "a term or a recursion is nested too deeply for the stack",
    "print-limit": "a term has more than the limit of {limit:,} symbols to print",
    "out-of-memory": "there is not enough memory",
}

WARNINGS: dict[str, str] = {}
