"""Clients that send jobs to minions, or run a function on this machine."""
import salt.config
from salt._brine import link
from salt.exceptions import SaltInvocationError


def _folder(c_path, mopts):
    return salt.config.folder_of((mopts or {}).get("conf_file") or c_path)


class LocalClient:
    """Sends jobs through the master on this machine."""

    def __init__(self, c_path=None, mopts=None, **_):
        self._folder = _folder(c_path, mopts)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.destroy()

    def destroy(self):
        """There is nothing to release, because each call makes its own connection."""

    @property
    def opts(self):
        return link.request("master_config", self._folder)

    def _publish(self, tgt, fun, arg, timeout, tgt_type, kwarg, wait=True, batch=None, subset=None, **others):
        for name in ("jid", "eauth", "token", "module_executors"):
            if others.get(name):
                raise SaltInvocationError("the argument '{}' is not supported by Brine".format(name))
        if not isinstance(fun, str):
            raise SaltInvocationError("a list of functions is not supported by Brine; send each by itself")
        tgt_type = others.get("expr_form", tgt_type)
        if tgt_type == "list":
            tgt = tgt.split(",") if isinstance(tgt, str) else list(tgt)
        details = {"tgt": tgt, "tgt_type": tgt_type, "timeout": timeout, "batch": batch, "subset": subset, "async": not wait}
        details.update((name, others[name]) for name in ("ret", "ret_config", "ret_kwargs") if others.get(name))
        return link.request("publish", self._folder, fun=fun, args=[arg] if isinstance(arg, str) else list(arg), kwargs=kwarg, **details)

    def cmd(self, tgt, fun, arg=(), timeout=None, tgt_type="glob", ret="", jid="", full_return=False, kwarg=None, **kwargs):
        """Return each minion's result, and False for one that gave none."""
        job = self._publish(tgt, fun, arg, timeout, tgt_type, kwarg, ret=ret, jid=jid, **kwargs)
        results = {minion: full if full_return else full["ret"] for minion, full in job["returns"].items()}
        return {minion: results.get(minion, False) for minion in [*results, *job["minions"]]}

    def run_job(self, tgt, fun, arg=(), tgt_type="glob", ret="", timeout=None, jid="", kwarg=None, **kwargs):
        job = self._publish(tgt, fun, arg, timeout, tgt_type, kwarg, wait=False, ret=ret, jid=jid, **kwargs)
        return {"jid": job["jid"], "minions": job["minions"]} if job["jid"] else {}

    def cmd_async(self, tgt, fun, arg=(), tgt_type="glob", ret="", jid="", kwarg=None, **kwargs):
        """Return the job's id, or 0 if no minion matched."""
        return self.run_job(tgt, fun, arg, tgt_type, ret, jid=jid, kwarg=kwarg, **kwargs).get("jid", 0)

    def cmd_iter(self, tgt, fun, arg=(), timeout=None, tgt_type="glob", ret="", kwarg=None, **kwargs):
        """Yield each minion's full result, once all have returned."""
        for minion, full in self._publish(tgt, fun, arg, timeout, tgt_type, kwarg, ret=ret, **kwargs)["returns"].items():
            yield {minion: full}

    def cmd_batch(self, tgt, fun, arg=(), tgt_type="glob", ret="", kwarg=None, batch="10%", **kwargs):
        for minion, result in self.cmd(tgt, fun, arg, tgt_type=tgt_type, ret=ret, kwarg=kwarg, batch=batch, **kwargs).items():
            yield {minion: result}

    def cmd_subset(self, tgt, fun, arg=(), tgt_type="glob", ret="", kwarg=None, subset=3, **kwargs):
        return self.cmd(tgt, fun, arg, tgt_type=tgt_type, ret=ret, kwarg=kwarg, subset=subset, **kwargs)


def get_local_client(c_path=None, mopts=None, **_):
    return LocalClient(c_path, mopts)


class Caller:
    """Runs functions on this machine, as salt-call does."""

    def __init__(self, c_path=None, mopts=None):
        self._folder = _folder(c_path, mopts)
        self._given = mopts
        # Inside a minion's job, its own functions serve: another process would wait for this job's turn to end.
        self._in_job = bool(link.jobs) and link.jobs[-1].opts.get("__role") == "minion" and self._folder in (None, link.home()["config_dir"])

    @property
    def opts(self):
        return self._given or link.request("minion_config", self._folder)

    def cmd(self, fun, *args, **kwargs):
        if self._in_job:
            return link.jobs[-1].functions[fun](*args, **kwargs)
        overrides = None
        if self._given:
            saved = link.request("minion_config", self._folder)
            overrides = {key: v for key, v in self._given.items() if key not in ("grains", "pillar") and saved.get(key) != v}
        return link.request("call", self._folder, overrides=overrides, fun=fun, args=list(args), kwargs=kwargs)

    function = cmd
