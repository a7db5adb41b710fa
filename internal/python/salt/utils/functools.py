import functools


def alias_function(fun, name, doc=None):
    @functools.wraps(fun)
    def alias(*args, **kwargs):
        return fun(*args, **kwargs)

    alias.__name__, alias.__doc__ = name, doc or fun.__doc__
    return alias
