"""Brine runs only on Linux."""
import os


def is_linux():
    return True


def is_aarch64():
    return os.uname().machine == "aarch64"


def _never():
    return False


is_windows = is_darwin = is_sunos = is_smartos = is_freebsd = is_netbsd = is_openbsd = is_aix = is_junos = is_proxy = _never
