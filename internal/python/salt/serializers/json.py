import json

from salt.serializers import DeserializationError, SerializationError

available = True


def serialize(obj, **options):
    try:
        return json.dumps(obj, **options)
    except (TypeError, ValueError) as error:
        raise SerializationError(error) from None


def deserialize(stream_or_string, **options):
    try:
        return json.loads(stream_or_string.read() if hasattr(stream_or_string, "read") else stream_or_string, **options)
    except ValueError as error:
        raise DeserializationError(error) from None
