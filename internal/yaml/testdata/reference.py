"""Answers one JSON request per line with what PyYAML on libyaml does under Salt's rules."""
import collections
import datetime
import json
import sys

import yaml


class Loader(yaml.CSafeLoader):
    """Dates stay text, and a leading zero is not octal."""


def integer(loader, node):
    if node.value[0] == "0" and node.value[:2] not in ("0b", "0x"):
        return int(node.value.replace("_", ""))
    return loader.construct_yaml_int(node)


Loader.add_constructor("tag:yaml.org,2002:int", integer)
for text_tag in ("timestamp", "value", "merge"):
    Loader.add_constructor("tag:yaml.org,2002:" + text_tag, Loader.construct_scalar)


class Dumper(yaml.CSafeDumper):
    """An OrderedDict keeps its order."""


Dumper.add_representer(collections.OrderedDict, lambda dumper, data: dumper.represent_dict(list(data.items())))

for line in sys.stdin:
    request = json.loads(line)
    if "load" in request:
        try:
            answer = repr(yaml.load(request["load"], Loader))
        except (yaml.YAMLError, ValueError):
            answer = "error"
    else:
        names = {"odict": collections.OrderedDict, "datetime": datetime, "inf": float("inf"), "nan": float("nan")}
        answer = yaml.dump(eval(request["dump"], names), Dumper=Dumper, **eval(request["options"]))
    print(json.dumps(answer))
