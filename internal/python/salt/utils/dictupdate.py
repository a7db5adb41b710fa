import copy
from collections.abc import Mapping


def update(dest, upd, recursive_update=True, merge_lists=False):
    """Lay upd over dest, in place, and return dest."""
    if not isinstance(dest, Mapping) or not isinstance(upd, Mapping):
        raise TypeError("only dictionaries can be merged")
    for key, new in list(upd.items()):
        old = dest.get(key) if recursive_update else None
        if isinstance(old, Mapping) and isinstance(new, Mapping):
            new = update(old, new, merge_lists=merge_lists)
        elif merge_lists and isinstance(old, list) and isinstance(new, list):
            new = old + [item for item in new if item not in old]
        dest[key] = new
    return dest


def merge_recurse(obj_a, obj_b, merge_lists=False):
    return update(copy.deepcopy(obj_a), obj_b, merge_lists=merge_lists)


def merge(obj_a, obj_b, strategy="smart", renderer="yaml", merge_lists=False):
    if strategy in ("smart", "recurse"):
        return merge_recurse(obj_a, obj_b, merge_lists)
    from salt._brine import link

    return link.built_in("slsutil.merge", obj_a, obj_b, strategy=strategy, renderer=renderer, merge_lists=merge_lists)


def set_dict_key_value(in_dict, keys, value, delimiter=":", ordered_dict=False):
    *path, last = keys.split(delimiter)
    inner = in_dict
    for key in path:
        if not isinstance(inner.get(key), dict):
            inner[key] = {}
        inner = inner[key]
    inner[last] = value
    return in_dict
