import salt.utils.yaml
from salt.serializers import DeserializationError, SerializationError

available = True


def serialize(obj, **options):
    try:
        text = salt.utils.yaml.safe_dump(obj, **options)
    except salt.utils.yaml.YAMLError as error:
        raise SerializationError(error) from None
    return text[: -len("\n...\n")] if text.endswith("\n...\n") else text[:-1]


def deserialize(stream_or_string, **_):
    try:
        return salt.utils.yaml.safe_load(stream_or_string)
    except salt.utils.yaml.YAMLError as error:
        raise DeserializationError(error) from None
