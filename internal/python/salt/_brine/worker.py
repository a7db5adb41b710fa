"""Serves Brine's requests: describe a module, call a function or a state, render a file."""
import faulthandler
import importlib
import inspect
import logging
import os
import signal
import sys
import traceback
import types

import salt
from salt._brine import codec, dunders, link, loader
from salt._brine.channel import Channel, LogHandler
from salt.exceptions import SaltException, SaltInvocationError

REPLIES, TRACE = 4, 5


class Job:
    """What one of Brine's jobs has loaded."""

    def __init__(self, channel):
        self.channel, self.context, self.generation = channel, {}, None
        # The epoch moves whenever Brine has had a chance to change the facts.
        self.epoch = 0
        self.opts, self.grains, self.pillar = (dunders.Facts(self, name) for name in ("opts", "grains", "pillar"))

    def load(self, generation):
        self.setup, self.generation, self.prepared = self.channel.ask("setup"), generation, set()
        self.dunders = {"__opts__": self.opts, "__grains__": self.grains, "__pillar__": self.pillar, "__context__": self.context}
        self.loaders = {kind: loader.Loader(kind, sources, self.dunders) for kind, sources in self.setup["sources"].items()}
        self.functions = dunders.Functions(self, self.loaders[self.setup["functions"]], "functions")
        self.states = dunders.States(self, self.loaders["states"], "states")
        self.dunders.update(__salt__=self.functions, __states__=self.states, __utils__=dunders.Utils(self.loaders["utils"]), __proxy__={})

    def function(self, request):
        loaded = self.loaders[request["kind"]].load(request["module"])
        if loaded.error:
            raise loaded.error
        return getattr(loaded.module, request["attribute"])


class Misuse(Exception):
    """A function was called with the wrong arguments."""


def describe(job, request):
    loaded = job.loaders[request["kind"]].load(request["module"])
    if loaded.error:
        raise loaded.error
    functions = {}
    for name, attribute in loaded.functions():
        function = getattr(loaded.module, attribute)
        params = {}
        for p in inspect.signature(function).parameters.values():
            required = p.default is p.empty
            params[{p.VAR_POSITIONAL: "*", p.VAR_KEYWORD: "**"}.get(p.kind, p.name)] = {"required": required, "default": None if required else p.default}
        code = getattr(inspect.unwrap(function), "__code__", None)
        functions[name] = {
            "attribute": attribute,
            "doc": function.__doc__,
            "params": params,
            "line": code and code.co_firstlineno,
            "output": getattr(loaded.module, "__outputter__", {}).get(attribute),
        }
    return {"names": loaded.names, "refusal": loaded.refusal, "functions": functions}


def call(job, request):
    function, arguments = job.function(request), request["arguments"]
    args, kwargs = arguments
    try:
        inspect.signature(function, follow_wrapped=False).bind(*args, **kwargs)
    except TypeError as error:
        raise Misuse(error) from None
    before = codec.encode(arguments) if request["in_place"] else None
    result = {"value": function(*args, **kwargs), "retcode": job.context.pop("retcode", 0)}
    if before and codec.encode(arguments) != before:
        result["arguments"] = arguments
    return result


def state_arguments(function, request):
    kwargs, params = request["kwargs"], inspect.signature(function).parameters
    if request["watch"]:
        kwargs["sfun"] = request["low"].get("fun")
    missing = [p.name for p in params.values() if p.default is p.empty and p.name not in kwargs and p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
    if missing:
        raise SaltInvocationError("Missing parameter {} for state {}".format(missing[0], request["name"]))
    if any(p.kind == p.VAR_KEYWORD for p in params.values()):
        return kwargs
    unknown = [key for key in kwargs if key not in params and key != "name"]
    if unknown and not request["watch"]:
        raise SaltInvocationError("'{}' is an invalid keyword argument for '{}'".format(unknown[0], request["name"]))
    return {key: v for key, v in kwargs.items() if key in params}


def checked(result):
    if not isinstance(result, dict):
        raise SaltException("Malformed state return. Data must be a dictionary type")
    missing = [key for key in ("name", "result", "changes", "comment") if key not in result]
    if missing:
        raise SaltException("The following keys were not present in the state return: {}.".format(", ".join(missing)))
    if not isinstance(result["changes"], dict):
        raise SaltException("'Changes' should be a dictionary.")
    if isinstance(result["comment"], list):
        result["comment"] = "\n".join(map(str, result["comment"]))
    return result


def state(job, request):
    function, states = job.function(request), job.loaders["states"]
    states.everything()  # whichever it calls through __states__ needs these globals too
    namespaces = [vars(loaded.module) for loaded in states.modules.values() if loaded.module]
    outer = [{key: own.get(key) for key in ("__env__", "__low__")} for own in namespaces]
    for own in namespaces:
        own.update(__env__=request["saltenv"], __low__=request["low"])
    was_test, job.opts["test"] = job.opts.get("test"), request["test"]
    try:
        prepare = getattr(states.load(request["module"]).module, "mod_init", None)
        if prepare and request["module"] not in job.prepared and prepare(request["low"]):
            job.prepared.add(request["module"])
        return checked(function(**state_arguments(function, request)))
    finally:
        job.opts["test"] = was_test
        for own, saved in zip(namespaces, outer):
            own.update(saved)


class PackageAndFunctions(types.ModuleType):
    """The global `salt` of a rendered file that has imported the package: salt["cmd.run"] must go on working."""

    def __init__(self, functions):
        super().__init__("salt")
        self._functions = functions

    def __getattr__(self, name):
        return getattr(salt if hasattr(salt, name) else self._functions, name)

    def __getitem__(self, name):
        return self._functions[name]

    def __contains__(self, name):
        return name in self._functions


def render(job, request):
    variables, saltenv = request["variables"], request["saltenv"]
    own = dict(job.dunders, salt=job.functions, saltenv=saltenv, __env__=saltenv, __sls__=variables.get("sls", ""))
    for name in ("opts", "grains", "pillar"):
        own[name] = own["__{}__".format(name)] = variables[name] if name in variables else getattr(job, name).value()
    own.update(variables, __name__=loader.PREFIX + "rendered", __file__=variables.get("tplpath", request["file"]))
    exec(loader.compiled(request["text"].encode(errors="surrogateescape"), request["file"]), own)
    if own["salt"] is salt:
        own["salt"] = PackageAndFunctions(job.functions)
    if "run" not in own:
        raise SaltException("the file defines no function run()")
    return own["run"]()


def explain(error, request):
    """Blame the innermost line that is the tree's, and not a library's."""
    places = [(frame.f_code.co_filename, line) for frame, line in traceback.walk_tb(error.__traceback__)]
    message = "{}: {}".format(type(error).__name__, error)
    if isinstance(error, SyntaxError) and error.lineno:
        places.append((error.filename or "<text>", error.lineno))
        message = "{}: {}".format(type(error).__name__, error.msg)
    details = {"message": message, "traceback": "".join(traceback.format_tb(error.__traceback__))}
    if isinstance(error, Misuse):
        details.update(message=str(error), misused=request["name"])
    for file, line in places:
        if not file.startswith("<") and "/lib/python" not in file and "/lib64/python" not in file:
            details.update(file=file, line=line)
    return details


class Worker:
    HANDLERS = {"describe": describe, "call": call, "state": state, "render": render}

    def __init__(self, requests):
        self.channel = Channel(requests, open(REPLIES, "wb"), self.respond)
        self.jobs, self.path, self.folder = {}, list(sys.path), os.open(".", os.O_PATH)
        self.umask = os.umask(0o077)
        os.umask(self.umask)
        self.extension_folders = ()

    def job_for(self, request):
        job = self.jobs.get(request["job"])
        if job is None:
            if not link.jobs:
                self.jobs.clear()
            job = self.jobs[request["job"]] = Job(self.channel)
        if job.generation != request["generation"]:
            is_new = job.generation is None
            job.load(request["generation"])
            if is_new and not link.jobs:
                self.tidy(job.setup)
            self.forget_imports(job.setup)
        job.epoch += 1
        return job

    def tidy(self, setup):
        """Undo what the last job did to the process."""
        os.chdir(self.folder)
        os.umask(self.umask)
        os.environ.clear()
        os.environ.update(entry.split("=", 1) for entry in setup["environ"] if entry.find("=") > 0)
        sys.path[:] = self.path + setup["utils"]
        logging.root.setLevel(logging.DEBUG if setup["debug"] else logging.INFO)

    def forget_imports(self, setup):
        """Make the next import of a sibling or a utility read its file again."""
        paths = [path for sources in setup["sources"].values() for path in sources.values()]
        folders = tuple({os.path.join(folder, "") for folder in [*map(os.path.dirname, paths), *setup["utils"]]})
        for name, module in list(sys.modules.items()):
            if str(getattr(module, "__dict__", {}).get("__file__")).startswith(folders + self.extension_folders):
                del sys.modules[name]
        self.extension_folders = folders
        importlib.invalidate_caches()

    def respond(self, verb, request):
        try:
            link.jobs.append(self.job_for(request))
            try:
                return codec.encode(["return", self.HANDLERS[verb](link.jobs[-1], request)])
            finally:
                link.jobs.pop()
        except BaseException as error:
            return codec.encode(["raise", explain(error, request)])
        finally:
            if os.getpid() != self.channel.pid:
                os._exit(0)  # an extension's fork must not answer too


def serve(requests):
    for descriptor in (requests.fileno(), REPLIES, TRACE):
        os.set_inheritable(descriptor, False)
    faulthandler.enable(TRACE, all_threads=False)
    faulthandler.register(signal.SIGUSR2, TRACE, all_threads=False)
    # Brine decides what an interrupt ends. A handler, unlike SIG_IGN, is not passed on to children.
    signal.signal(signal.SIGINT, lambda *_: None)
    worker = Worker(requests)
    logging.root.addHandler(LogHandler(worker.channel))
    for name, level in (("trace", 5), ("garbage", 1), ("profile", 15)):
        setattr(logging.Logger, name, lambda self, *args, level=level, **kwargs: self.log(level, *args, **kwargs))
    worker.channel.serve()
