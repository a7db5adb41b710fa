"""The ways to ask Brine: a worker's pipes, or else a short-lived brine process."""
import json
import os

from salt._brine import codec
from salt.exceptions import SaltClientError

# The jobs whose requests a worker is serving, innermost last. It stays empty in a user's own script.
jobs = []


def home():
    """Return which Brine this library belongs to."""
    if jobs:
        return jobs[-1].setup
    with open(os.path.join(os.path.dirname(__file__), "home.json")) as file:
        return json.load(file)


def request(verb, config_dir=None, **details):
    """Ask a new brine process."""
    import subprocess

    where = home()
    details.update(verb=verb, product=where["product"], config_dir=config_dir or where["config_dir"])
    done = subprocess.run(["brine", "python-request"], executable=where["binary"], input=codec.encode(details), stdout=subprocess.PIPE)
    if done.returncode:
        raise SaltClientError("{} exited with {}".format(where["binary"], done.returncode))
    reply = codec.decode(done.stdout)
    if "error" in reply:
        raise SaltClientError(reply["error"])
    return reply["return"]


def built_in(function, *args, **kwargs):
    """Call one of Brine's own execution functions."""
    if jobs:
        return jobs[-1].functions.built_in(function)(*args, **kwargs)
    return request("call", overrides={"file_client": "local"}, fun=function, args=list(args), kwargs=kwargs)
