import fnmatch
import re


def to_bytes(s, encoding=None, errors="strict"):
    if isinstance(s, str):
        return s.encode(encoding or "utf-8", errors)
    if isinstance(s, (bytes, bytearray)):
        return bytes(s)
    raise TypeError("expected str, bytes or bytearray, not {}".format(type(s)))


def to_str(s, encoding=None, errors="strict", normalize=False):
    text = s if isinstance(s, str) else to_bytes(s).decode(encoding or "utf-8", errors)
    if normalize:
        import unicodedata

        return unicodedata.normalize("NFC", text)
    return text


to_unicode = to_str


def to_num(text):
    for kind in (int, float):
        try:
            return kind(text)
        except ValueError:
            continue
    return text


def to_none(text):
    return None if str(text).lower() == "none" else text


def is_quoted(value):
    """Return the quote around a text, or an empty text."""
    return value[0] if isinstance(value, str) and value[:1] in ("'", '"') and value.endswith(value[0]) else ""


def dequote(value):
    return value[1:-1] if is_quoted(value) else value


def is_hex(value):
    try:
        int(value, 16)
    except (TypeError, ValueError):
        return False
    return True


def expr_match(line, expr):
    """Match a glob, and then a regular expression."""
    try:
        return fnmatch.fnmatch(line, expr) or bool(re.fullmatch(expr, line))
    except re.error:
        return False
