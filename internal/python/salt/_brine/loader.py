"""Loads a tree's modules as Salt documents: __virtual__, __virtualname__, __func_alias__ and the rest."""
import functools
import os
import sys
import types

PREFIX = "salt.loaded.ext."


@functools.lru_cache(maxsize=1024)
def compiled(text, path):
    return compile(text, path, "exec", dont_inherit=True)


class Loaded:
    """One module: its names, and its functions by attribute, or why it has none."""

    def __init__(self, name):
        self.names, self.attributes, self.module = [name], {}, None
        self.refusal = self.error = None

    def functions(self):
        """Yield each function's full name and attribute."""
        for name in self.names:
            for public, attribute in self.attributes.items():
                yield name + "." + public, attribute


class Loader:
    def __init__(self, kind, sources, dunders):
        self.kind, self.sources, self.dunders = kind, sources, dunders
        self.modules, self.loading, self.table = {}, set(), None

    def load(self, name):
        if name not in self.modules:
            loaded = self.modules[name] = Loaded(name)
            self.loading.add(name)
            try:
                self._execute(name, loaded)
                if self._admit(name, loaded):
                    self._collect(loaded)
            except BaseException as error:
                loaded.error = error
            finally:
                self.loading.discard(name)
        return self.modules[name]

    def _execute(self, name, loaded):
        path = self.sources[name]
        module = loaded.module = types.ModuleType("{}{}.{}".format(PREFIX, self.kind, name))
        module.__file__, folder = path, os.path.dirname(path)
        if os.path.basename(path) == "__init__.py":
            module.__path__, module.__package__, folder = [folder], module.__name__, os.path.dirname(folder)
        vars(module).update(self.dunders)
        sys.modules[module.__name__] = module
        with open(path, "rb") as file:
            code = compiled(file.read(), path)
        sys.path.append(folder)  # so that it can import a sibling
        try:
            exec(code, vars(module))
        finally:
            if folder in sys.path:
                sys.path.remove(folder)
        # A module's own __opts__ holds defaults. Grain modules build their own __salt__, because Salt gives them none.
        for key, default in (module.__opts__ if isinstance(module.__opts__, dict) else {}).items():
            self.dunders["__opts__"].setdefault(key, default)
        vars(module).update({key: v for key, v in self.dunders.items() if (key, self.kind) != ("__salt__", "grains")})
        if "__init__" in vars(module):
            vars(module)["__init__"](self.dunders["__opts__"])

    def _admit(self, name, loaded):
        own = vars(loaded.module)
        verdict, reason = own["__virtual__"]() if "__virtual__" in own else name, None
        if isinstance(verdict, tuple):
            verdict, reason = (*verdict, None)[:2]
        declared = own.get("__virtualname__", name)
        if not verdict:
            loaded.names.append(declared)
            loaded.refusal = "'{}' __virtual__ returned False".format(name) + (": {}".format(reason) if reason else "")
            return False
        loaded.names = [verdict if isinstance(verdict, str) else declared, *own.get("__virtual_aliases__", ())]
        return True

    def _collect(self, loaded):
        own = vars(loaded.module)
        for attribute in own.get("__load__", sorted(own)):
            function = own.get(attribute)
            if attribute.startswith("_") or not isinstance(function, (types.FunctionType, functools.partial)):
                continue
            if (getattr(function, "func", function).__module__ or "").startswith(PREFIX):  # and so not merely imported
                loaded.attributes[own.get("__func_alias__", {}).get(attribute, attribute)] = attribute

    def everything(self):
        """Return the functions by full name. A module's own file wins over another that takes its name."""
        if self.table is not None:
            return self.table
        table = {}
        for name in self.sources:
            loaded = self.load(name)
            for full, attribute in loaded.functions():
                if full not in table or full.startswith(name + "."):
                    table[full] = getattr(loaded.module, attribute)
        if not self.loading:
            self.table = table
        return table

    def find(self, name):
        return self.everything().get(name)
