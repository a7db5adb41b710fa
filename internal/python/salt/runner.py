"""A client for the runners of the master on this machine."""
import salt.config
from salt._brine import link


class RunnerClient:
    client, tag_prefix = "runner", "run"

    def __init__(self, opts=None, **_):
        self.opts = opts or {}

    def _run(self, fun, arg, kwarg, wait=True):
        folder = salt.config.folder_of(self.opts.get("conf_file"))
        return link.request("run", folder, fun=self.client + "." + fun, args=list(arg or ()), kwargs=kwarg, **{"async": not wait})

    def cmd(self, fun, arg=None, pub_data=None, kwarg=None, print_event=True, full_return=False):
        done = self._run(fun, arg, kwarg)
        if full_return:
            return {"fun": self.client + "." + fun, "jid": done["jid"], "return": done["ret"], "success": done["retcode"] == 0}
        return done["ret"]

    def asynchronous(self, fun, low, **_):
        jid = self._run(fun, low.get("arg"), low.get("kwarg"), wait=False)["jid"]
        return {"tag": "salt/{}/{}".format(self.tag_prefix, jid), "jid": jid}


Runner = RunnerClient
