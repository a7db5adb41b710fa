"""Renders templates with Jinja2 as Salt sets it up: one JSON case in, one JSON result out, a line each."""

import json
import signal
import sys
import warnings

import jinja2
import jinja2.sandbox


def give_up(*_):
    raise TimeoutError("the template does not end")


signal.signal(signal.SIGVTALRM, give_up)
warnings.simplefilter("ignore")
setup = json.loads(sys.stdin.readline())
for line in sys.stdin:
    case = json.loads(line)
    env = jinja2.sandbox.SandboxedEnvironment(
        undefined=jinja2.Undefined if case["lenient"] else jinja2.StrictUndefined,
        extensions=["jinja2.ext.do", "jinja2.ext.loopcontrols"],
        loader=jinja2.DictLoader(setup["files"]),
        **case["options"],
    )
    # Constant folding has faults of its own, such as losing the brackets of (-2) ** n.
    env.optimized = False
    signal.setitimer(signal.ITIMER_VIRTUAL, 2)
    try:
        result = {"text": env.from_string(case["source"]).render(json.loads(setup["variables"]))}
    except Exception as error:
        result = {"error": f"{type(error).__name__}: {error}"}
    print(json.dumps(result))
