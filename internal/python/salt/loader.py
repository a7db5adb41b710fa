"""What extensions use of Salt's loader to reach functions and grains."""
import functools

import salt.client
from salt._brine import dunders, link


class _CalledFunctions:
    def __init__(self, opts):
        self._caller = salt.client.Caller(mopts=opts)

    def __getitem__(self, name):
        return functools.partial(self._caller.cmd, name)

    def __contains__(self, name):
        return name in self._caller.cmd("sys.list_functions", name)


def minion_mods(opts, *_, **__):
    if link.jobs and link.jobs[-1].setup["functions"] == "modules":
        return link.jobs[-1].functions
    return _CalledFunctions(opts)


def raw_mod(opts, *_, **__):
    return minion_mods(opts)


def grains(opts, *_, **__):
    return link.jobs[-1].grains.copy() if link.jobs else _CalledFunctions(opts)["grains.items"]()


def utils(opts, *_, **__):
    return link.jobs[-1].dunders["__utils__"] if link.jobs else dunders.Utils(None)
