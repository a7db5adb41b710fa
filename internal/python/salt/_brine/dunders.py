"""The objects behind __salt__, __grains__ and their like."""
import copy
from collections.abc import Mapping, MutableMapping

from salt._brine import codec, link


class Facts(MutableMapping):
    """The grains, pillar or options, fetched when they are first used after Brine may have changed them."""

    def __init__(self, job, name):
        self._job, self._name = job, name
        self._digest = self._data = self._checked = None

    def value(self):
        if self._checked != self._job.epoch:
            fresh = self._job.channel.ask("facts", name=self._name, digest=self._digest)
            if fresh:
                self._digest, self._data = fresh[0], codec.decode(fresh[1])
            self._checked = self._job.epoch
        return self._data

    def __getitem__(self, key):
        return self.value()[key]

    def __setitem__(self, key, item):
        self.value()[key] = item

    def __delitem__(self, key):
        del self.value()[key]

    def __iter__(self):
        return iter(self.value())

    def __len__(self):
        return len(self.value())

    def __repr__(self):
        return repr(self.value())

    def __deepcopy__(self, memo):
        return copy.deepcopy(self.value(), memo)

    def copy(self):
        return self.value().copy()

    __copy__ = copy


class Functions(Mapping):
    """The tree's functions of one kind, and behind them Brine's own."""

    def __init__(self, job, loader, listing):
        self._job, self._loader, self._listing = job, loader, listing
        self._built_in, self._allowed = None, {}

    def _built_in_names(self):
        if self._built_in is None:
            self._built_in = dict.fromkeys(self._job.channel.ask(self._listing))
        return self._built_in

    def _allows(self, name):
        if name not in self._allowed:
            self._allowed[name] = self._job.channel.ask("allows", name=name)
        return self._allowed[name]

    def _call(self, name, args, kwargs):
        return self._job.channel.ask("function", name=name, args=list(args), kwargs=kwargs)

    def built_in(self, name):
        def function(*args, **kwargs):
            try:
                return self._call(name, args, {key: v for key, v in kwargs.items() if not key.startswith("__")})
            finally:
                self._job.epoch += 1

        function.__name__ = name.rpartition(".")[2]
        return function

    def __getitem__(self, name):
        own = self._loader.find(name)
        if own and self._allows(name):
            return own
        if name not in self._built_in_names():
            raise KeyError(name)
        return self.built_in(name)

    def __getattr__(self, module):
        if module.startswith("_") or not any(name.startswith(module + ".") for name in self):
            raise AttributeError(module)
        return Module(self, module)

    def __iter__(self):
        return iter(sorted({*self._built_in_names(), *filter(self._allows, self._loader.everything())}))

    def __len__(self):
        return sum(1 for _ in self)


class States(Functions):
    def _call(self, name, args, kwargs):
        module, _, function = name.partition(".")
        watch = function == "mod_watch"
        if watch:
            name = "{}.{}".format(module, kwargs.pop("sfun", None))
        return self._job.channel.ask("state", name=name, args=list(args), kwargs=kwargs, test=self._job.opts.get("test"), watch=watch)


class Module:
    """What __salt__.cmd gives."""

    def __init__(self, functions, name):
        self._functions, self._name = functions, name

    def __getattr__(self, function):
        try:
            return self._functions[self._name + "." + function]
        except KeyError:
            raise AttributeError(function) from None


class Utils:
    """The tree's _utils, and behind them salt.utils."""

    def __init__(self, loader):
        self._loader = loader

    def get(self, name, default=None):
        import importlib

        module, _, function = name.partition(".")
        try:
            own = self._loader and self._loader.find(name)
            return own or getattr(importlib.import_module("salt.utils." + module), function)
        except (ImportError, AttributeError):
            return default

    def __contains__(self, name):
        return self.get(name) is not None

    def __getitem__(self, name):
        if name not in self:
            raise KeyError(name)
        return self.get(name)


class BuiltInImporter:
    """Makes each of Brine's modules importable below a package, as salt.modules.cmdmod is."""

    # The files in which Salt keeps modules whose names differ.
    RENAMED = {"cmdmod": "cmd", "aptpkg": "pkg", "yumpkg": "pkg", "systemd_service": "service", "useradd": "user", "groupadd": "group", "linux_sysctl": "sysctl"}
    QUIET = {"cmd._run_quiet": "cmd.run", "cmd._run_all_quiet": "cmd.run_all", "cmd._retcode_quiet": "cmd.retcode"}

    def __init__(self, package, attribute):
        self.package, self.attribute = package, attribute

    def _names(self):
        return getattr(link.jobs[-1], self.attribute)._built_in_names()

    def _module_of(self, name):
        file = name.rpartition(".")[2]
        return self.RENAMED.get(file, file)

    def find_spec(self, name, path=None, target=None):
        import importlib.machinery

        if link.jobs and name.rpartition(".")[0] == self.package:
            if any(function.startswith(self._module_of(name) + ".") for function in self._names()):
                return importlib.machinery.ModuleSpec(name, self)
        return None

    def create_module(self, spec):
        return None

    def exec_module(self, module):
        prefix = self._module_of(module.__name__) + "."
        for name in [*self._names(), *self.QUIET]:
            if name.startswith(prefix):
                setattr(module, name[len(prefix) :], self._function(self.QUIET.get(name, name)))

    def _function(self, name):
        # The module outlives the job that imported it.
        return lambda *args, **kwargs: getattr(link.jobs[-1], self.attribute).built_in(name)(*args, **kwargs)
