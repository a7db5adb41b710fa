"""Help for returners."""


def get_returner_options(virtualname=None, ret=None, attrs=None, **kwargs):
    """Return the settings named in attrs, from `NAME.key` or `NAME: {key: ...}` in the options, grains or pillar."""
    lookup, ret = kwargs["__salt__"]["config.get"], ret or {}
    prefixes = ["{}.{}".format(ret["ret_config"], virtualname)] if ret.get("ret_config") else []
    options = {}
    for name, key in (attrs or {}).items():
        found = (lookup(prefix + joint + key, None) for prefix in [*prefixes, virtualname] for joint in ".:")
        options[name] = next((v for v in found if v is not None), kwargs.get("defaults", {}).get(name))
    return dict(options, **ret.get("ret_kwargs", {}))
