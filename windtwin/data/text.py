"""Users' text files."""

from bs4 import UnicodeDammit


def decode(data: bytes) -> str:
    """As a byte-order mark says, or else UTF-8, or else Windows-1252; with Unix line ends."""
    text = UnicodeDammit(data, user_encodings=["utf-8", "cp1252"]).unicode_markup or ""
    return text.replace("\r\n", "\n").replace("\r", "\n")
