import contextlib
import os
import tempfile

import salt.utils.files


@contextlib.contextmanager
def atomic_open(filename, mode="w"):
    """Write a file that replaces filename, with its owner and permissions, only if all goes well."""
    if not mode.startswith("w"):
        raise TypeError("atomic_open can only write a whole file")
    descriptor, path = tempfile.mkstemp(dir=os.path.dirname(filename) or ".", prefix=".atomic")
    try:
        with salt.utils.files.fopen(descriptor, mode) as file:
            yield file
        with contextlib.suppress(FileNotFoundError):
            old = os.stat(filename)
            os.chown(path, old.st_uid, old.st_gid)
            os.chmod(path, old.st_mode)
        os.replace(path, filename)
    finally:
        salt.utils.files.remove(path)
