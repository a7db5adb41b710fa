def list_to_dict(config):
    return {key: v for item in config for key, v in item.items()}


def remove_hidden_options(config, whitelist):
    return [{key: v for key, v in item.items() if key in whitelist or not key.startswith("_")} for item in config]
