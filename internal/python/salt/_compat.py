"""Where older extensions find ipaddress."""
import ipaddress

__all__ = ["ipaddress"]
