"""YAML as Brine reads and writes it, so that PyYAML is not needed."""
from salt._brine import link
from salt.exceptions import SaltException


class YAMLError(Exception):
    pass


def _ask(verb, **details):
    try:
        return link.jobs[-1].channel.ask(verb, **details)
    except SaltException as error:
        raise YAMLError(error) from None


def safe_load(stream, Loader=None):
    text = stream.read() if hasattr(stream, "read") else stream
    if not link.jobs:
        import yaml

        return yaml.safe_load(text)
    return _ask("load_yaml", text=text.decode() if isinstance(text, bytes) else text)


def safe_dump(data, stream=None, **options):
    if not link.jobs:
        import yaml

        return yaml.safe_dump(data, stream, **options)
    text = _ask("dump_yaml", data=data, options=options)
    if stream is None:
        return text
    stream.write(text)
    return None


load, dump = safe_load, safe_dump
