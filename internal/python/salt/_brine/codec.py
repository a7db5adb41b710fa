"""The subset of CBOR that Brine's value.Encode defines."""
import datetime
import struct
from collections.abc import ItemsView, Iterator, KeysView, Mapping, ValuesView

UNSIGNED, NEGATIVE, BYTES, TEXT, ARRAY, MAP, TAG, SIMPLE = range(0, 256, 32)
POSITIVE_BIG, NEGATIVE_BIG, SET, TUPLE, RAW_TEXT, TIME = 2, 3, 258, 0xB100, 0xB101, 0xB102
DATE_ONLY, ZONED = 1, 2
CONSTANTS = {0xF4: False, 0xF5: True, 0xF6: None}
FLOAT = 0xFB
EPOCH = datetime.datetime(1970, 1, 1)
MAX_DEPTH = 300


def encode(value):
    out = bytearray()
    _write(out, value, 0)
    return bytes(out)


def _head(out, major, n):
    if n < 24:
        out.append(major | n)
        return
    for mark, size in ((24, 1), (25, 2), (26, 4), (27, 8)):
        if n < 1 << 8 * size:
            out.append(major | mark)
            out += n.to_bytes(size, "big")
            return


def _string(out, major, content):
    _head(out, major, len(content))
    out += content


def _array(out, items, depth):
    _head(out, ARRAY, len(items))
    for item in items:
        _write(out, item, depth + 1)


def _integer(out, value):
    n = ~value if value < 0 else value
    if n < 1 << 63:
        _head(out, NEGATIVE if value < 0 else UNSIGNED, n)
    else:
        _head(out, TAG, NEGATIVE_BIG if value < 0 else POSITIVE_BIG)
        _string(out, BYTES, n.to_bytes((n.bit_length() + 7) // 8, "big"))


def _time(out, value):
    flags, offset = DATE_ONLY, None
    if isinstance(value, datetime.datetime):
        offset = value.utcoffset()
        flags = 0 if offset is None else ZONED
    else:
        value = datetime.datetime(value.year, value.month, value.day)
    east = int(offset.total_seconds()) if offset else 0
    since = value.replace(tzinfo=None) - EPOCH
    _head(out, TAG, TIME)
    _array(out, [since.days * 86400 + since.seconds - east, since.microseconds * 1000, east, flags], 0)


def _write(out, value, depth):
    if depth > MAX_DEPTH:
        raise ValueError("the data contains itself, or is nested more than {} deep".format(MAX_DEPTH))
    if isinstance(value, str):
        try:
            _string(out, TEXT, value.encode())
        except UnicodeEncodeError:
            _head(out, TAG, RAW_TEXT)
            _string(out, BYTES, value.encode(errors="surrogateescape"))
    elif value is None or isinstance(value, bool):
        out.append(0xF6 if value is None else 0xF4 + value)
    elif isinstance(value, int):
        _integer(out, int(value))
    elif isinstance(value, float):
        out += struct.pack(">Bd", FLOAT, value)
    elif isinstance(value, (bytes, bytearray)):
        _string(out, BYTES, value)
    elif isinstance(value, Mapping):
        _head(out, MAP, len(value))
        for key, item in value.items():
            _write(out, key, depth + 1)
            _write(out, item, depth + 1)
    elif isinstance(value, (list, range, Iterator, KeysView, ValuesView, ItemsView)):
        _array(out, list(value), depth)
    elif isinstance(value, (tuple, set, frozenset)):
        _head(out, TAG, TUPLE if isinstance(value, tuple) else SET)
        _array(out, value, depth)
    elif isinstance(value, datetime.date):
        _time(out, value)
    else:
        _write(out, str(value), depth)


def decode(data):
    return _read(data, 0)[0]


def _read(data, at):
    first = data[at]
    at += 1
    if first in CONSTANTS:
        return CONSTANTS[first], at
    if first == FLOAT:
        return struct.unpack_from(">d", data, at)[0], at + 8
    major, n = first & 0xE0, first & 0x1F
    if n >= 24:
        end = at + (1 << n - 24)
        n, at = int.from_bytes(data[at:end], "big"), end
    if major == TEXT:
        return data[at : at + n].decode(), at + n
    if major == BYTES:
        return data[at : at + n], at + n
    if major == MAP:
        entries = {}
        for _ in range(n):
            key, at = _read(data, at)
            entries[key], at = _read(data, at)
        return entries, at
    if major == ARRAY:
        items = []
        for _ in range(n):
            item, at = _read(data, at)
            items.append(item)
        return items, at
    if major == TAG:
        inner, at = _read(data, at)
        return TAGGED[n](inner), at
    return (n if major == UNSIGNED else ~n), at


def _moment(parts):
    seconds, nanoseconds, east, flags = parts
    moment = EPOCH + datetime.timedelta(seconds=seconds + east, microseconds=nanoseconds // 1000)
    if flags & DATE_ONLY:
        return moment.date()
    return moment.replace(tzinfo=datetime.timezone(datetime.timedelta(seconds=east))) if flags & ZONED else moment


TAGGED = {
    POSITIVE_BIG: lambda raw: int.from_bytes(raw, "big"),
    NEGATIVE_BIG: lambda raw: ~int.from_bytes(raw, "big"),
    SET: set,
    TUPLE: tuple,
    RAW_TEXT: lambda raw: raw.decode(errors="surrogateescape"),
    TIME: _moment,
}
