import shlex

from salt.exceptions import SaltInvocationError


def clean_kwargs(**kwargs):
    return {key: v for key, v in kwargs.items() if not key.startswith("__")}


def invalid_kwargs(invalid_kwargs, raise_exc=True):
    listed = ["{}={}".format(*pair) for pair in invalid_kwargs.items()] if isinstance(invalid_kwargs, dict) else invalid_kwargs
    message = "The following keyword arguments are not valid: " + ", ".join(listed)
    if raise_exc:
        raise SaltInvocationError(message)
    return message


def shlex_split(s, **kwargs):
    return shlex.split(s, **kwargs) if isinstance(s, str) else s


def split_input(val, mapper=None):
    items = val if isinstance(val, list) else [item.strip() for item in str(val).split(",")]
    return list(map(mapper, items)) if mapper else items
