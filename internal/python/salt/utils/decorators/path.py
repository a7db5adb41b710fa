import functools

import salt.utils.path
from salt.exceptions import CommandNotFoundError


def which_bin(exes):
    """Make a function fail unless one of the programs is installed."""

    def decorate(function):
        @functools.wraps(function)
        def checking(*args, **kwargs):
            if not salt.utils.path.which_bin(exes):
                raise CommandNotFoundError("The '{}' binary was not found in $PATH.".format("' or '".join(exes)))
            return function(*args, **kwargs)

        return checking

    return decorate


def which(exe):
    return which_bin([exe])
