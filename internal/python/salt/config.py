"""Configuration, as Brine reads it. A path names a file in the configuration folder."""
import os

from salt._brine import link


def folder_of(path):
    return path and (path if os.path.isdir(path) else os.path.dirname(os.path.abspath(path)))


def minion_config(path=None, **_):
    return link.request("minion_config", folder_of(path))


def master_config(path=None, **_):
    return link.request("master_config", folder_of(path))


client_config = master_config
