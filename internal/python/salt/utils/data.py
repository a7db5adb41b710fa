from collections.abc import Mapping

import salt.utils.stringutils

_MISSING = object()


def _child(data, key):
    if isinstance(data, Mapping):
        return data.get(key, data.get(salt.utils.stringutils.to_num(key), _MISSING) if isinstance(key, str) else _MISSING)
    if not isinstance(data, list):
        return _MISSING
    for item in data:
        if isinstance(item, Mapping) and _child(item, key) is not _MISSING:
            return _child(item, key)
    try:
        return data[int(key)]
    except (ValueError, IndexError):
        return _MISSING


def traverse_dict_and_list(data, key, default=None, delimiter=":"):
    for part in key if isinstance(key, (list, tuple)) else str(key).split(delimiter):
        data = _child(data, part)
    return default if data is _MISSING else data


traverse_dict = traverse_dict_and_list


def _convert(data, kind, convert, preserve_tuples):
    if isinstance(data, Mapping):
        return {_convert(key, kind, convert, True): _convert(v, kind, convert, preserve_tuples) for key, v in data.items()}
    if isinstance(data, (list, tuple)):
        items = [_convert(item, kind, convert, preserve_tuples) for item in data]
        return tuple(items) if preserve_tuples and isinstance(data, tuple) else items
    return convert(data) if isinstance(data, kind) else data


def decode(data, encoding=None, errors="strict", keep=False, preserve_tuples=False, **_):
    def convert(raw):
        try:
            return salt.utils.stringutils.to_str(raw, encoding, errors)
        except UnicodeDecodeError:
            if keep:
                return raw
            raise

    return _convert(data, (bytes, bytearray), convert, preserve_tuples)


def encode(data, encoding=None, errors="strict", preserve_tuples=False, **_):
    return _convert(data, str, lambda text: text.encode(encoding or "utf-8", errors), preserve_tuples)


def compare_dicts(old=None, new=None):
    old, new = old or {}, new or {}
    differing = [key for key in {**old, **new} if old.get(key, _MISSING) != new.get(key, _MISSING)]
    return {key: {"old": old.get(key, ""), "new": new.get(key, "")} for key in differing}


def compare_lists(old=None, new=None):
    old, new = old or [], new or []
    sides = {"new": [item for item in new if item not in old], "old": [item for item in old if item not in new]}
    return {side: items for side, items in sides.items() if items}


def is_true(value=None):
    if isinstance(value, str):
        number = salt.utils.stringutils.to_num(value)
        return value.lower() == "true" if isinstance(number, str) else number > 0
    return value > 0 if isinstance(value, (int, float)) else bool(value)


def is_list(value):
    return isinstance(value, list)


def is_dictlist(data):
    return isinstance(data, list) and all(isinstance(item, dict) and len(item) == 1 for item in data)


def repack_dictlist(data):
    packed = {}
    for item in data:
        packed.update(item if isinstance(item, dict) else {item: None})
    return packed


def exactly_one(items):
    return sum(map(bool, items)) == 1
