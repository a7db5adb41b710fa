import functools
import importlib.util
import sys

from salt._brine import link
from salt.exceptions import CommandExecutionError


def memoize(func):
    """Remember a function's result for each set of arguments."""
    results = {}

    @functools.wraps(func)
    def remembering(*args, **kwargs):
        key = repr((args, sorted(kwargs.items())))
        if key not in results:
            results[key] = func(*args, **kwargs)
        return results[key]

    return remembering


def _is_met(dependency, namespace, retcode, nonzero_retcode):
    if isinstance(dependency, bool):
        return dependency
    if retcode is None and not nonzero_retcode:
        return dependency in namespace or importlib.util.find_spec(dependency) is not None
    try:
        code = link.built_in("cmd.retcode", dependency, ignore_retcode=True)
    except CommandExecutionError:
        return False
    return code != 0 if nonzero_retcode else code == retcode


def depends(*dependencies, fallback_function=None, retcode=None, nonzero_retcode=False):
    """Leave a function out of its module, or replace it, unless the imports, conditions or commands are all sound."""
    namespace = sys._getframe(1).f_globals
    met = all(_is_met(dependency, namespace, retcode, nonzero_retcode) for dependency in dependencies)
    return lambda function: function if met else fallback_function
