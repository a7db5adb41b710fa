import os
import shutil
from os import readlink
from os import walk as os_walk
from os.path import islink

__all__ = ["islink", "join", "os_walk", "readlink", "which", "which_bin"]


def which(exe=None):
    """Find a program on PATH, or in the usual folders."""
    folders = [os.environ.get("PATH"), "/sbin:/bin:/usr/sbin:/usr/bin:/usr/local/sbin:/usr/local/bin"]
    return shutil.which(exe, path=":".join(filter(None, folders))) if exe else None


def which_bin(exes):
    return next(filter(None, map(which, exes)), None)


def join(*parts, **_):
    """Join paths. Unlike with os.path.join, a later absolute one does not drop those before it."""
    return os.path.normpath(os.path.join(parts[0], *(part.lstrip("/") for part in parts[1:]))) if parts else ""
