"""Numbers as text, of any length. `int` and `str` refuse long ones unless a global setting is changed."""

from __future__ import annotations

SAFE_DIGITS = 600  # the lowest value that the setting can have is 640


def read_numeral(digits: str) -> int:
    if len(digits) <= SAFE_DIGITS:
        return int(digits)
    half = len(digits) // 2
    scale: int = 10**half
    return read_numeral(digits[:-half]) * scale + read_numeral(digits[-half:])


def numeral(number: int) -> str:
    if number.bit_length() <= 3 * SAFE_DIGITS:
        return str(number)
    if number < 0:
        return "-" + numeral(-number)
    half = number.bit_length() // 7
    high, low = divmod(number, 10**half)
    return numeral(high) + numeral(low).zfill(half)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
