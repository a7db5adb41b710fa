"""Serializers, each with serialize and deserialize."""
from salt.exceptions import SaltException, SaltRenderError


class DeserializationError(SaltRenderError, RuntimeError):
    pass


class SerializationError(SaltException, RuntimeError):
    pass
