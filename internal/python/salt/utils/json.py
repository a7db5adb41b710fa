import functools
import json
from json import load, loads

__all__ = ["dump", "dumps", "find_json", "load", "loads"]

dump = functools.partial(json.dump, ensure_ascii=False)
dumps = functools.partial(json.dumps, ensure_ascii=False)


def find_json(raw):
    """Return the first object or list that starts a line of raw."""
    lines = raw.splitlines()
    for i, line in enumerate(lines):
        if line.lstrip().startswith(("{", "[")):
            try:
                return json.JSONDecoder().raw_decode("\n".join(lines[i:]).lstrip())[0]
            except ValueError:
                continue
    raise ValueError("there is no JSON in the text")
