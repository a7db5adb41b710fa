"""A worker's first code. The bootstrap supplies `library` (sources by path) and `requests` (an open pipe)."""
import importlib.machinery
import sys


class LibraryImporter:
    """Imports the package salt from memory, in place of any that is installed."""

    def find_spec(self, name, path=None, target=None):
        stem = name.replace(".", "/")
        for file, is_package in ((stem + ".py", False), (stem + "/__init__.py", True)):
            if file in library:
                return importlib.machinery.ModuleSpec(name, self, origin=file, is_package=is_package)
        return None

    def create_module(self, spec):
        return None

    def exec_module(self, module):
        file = module.__spec__.origin
        exec(compile(library[file], "<brine>/" + file, "exec"), module.__dict__)


sys.meta_path.insert(0, LibraryImporter())

import salt._brine.worker

salt._brine.worker.serve(requests)
