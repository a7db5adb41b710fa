import contextlib
import fcntl
import os
import shutil
import tempfile


def fopen(name, mode="r", *args, **kwargs):
    """Open a file. Text is UTF-8 unless an encoding is given."""
    if "b" not in mode and len(args) < 2:
        kwargs.setdefault("encoding", "utf-8")
    return open(name, mode, *args, **kwargs)


@contextlib.contextmanager
def flopen(name, mode="r", *args, **kwargs):
    """Open a file, and hold a lock on it."""
    with fopen(name, mode, *args, **kwargs) as file:
        fcntl.flock(file, fcntl.LOCK_EX if set(mode) & set("wa+") else fcntl.LOCK_SH)
        yield file


@contextlib.contextmanager
def fpopen(name, *args, uid=-1, gid=-1, mode=None, **kwargs):
    """Open a file, and set its owner and permissions."""
    with fopen(name, *args, **kwargs) as file:
        os.fchown(file.fileno(), uid, gid)
        if mode is not None:
            os.fchmod(file.fileno(), mode)
        yield file


@contextlib.contextmanager
def set_umask(mask):
    old = None if mask is None else os.umask(mask)
    try:
        yield
    finally:
        if old is not None:
            os.umask(old)


def mkstemp(*args, close_fd=True, **kwargs):
    descriptor, path = tempfile.mkstemp(*args, **kwargs)
    if not close_fd:
        return descriptor, path
    os.close(descriptor)
    return path


def remove(path):
    with contextlib.suppress(FileNotFoundError):
        os.remove(path)


def safe_rm(path):
    with contextlib.suppress(OSError):
        os.remove(path)


def rm_rf(path):
    (shutil.rmtree if os.path.isdir(path) and not os.path.islink(path) else os.remove)(path)


def is_empty(path):
    return os.path.exists(path) and os.path.getsize(path) == 0


def normalize_mode(mode):
    return None if mode is None else str(mode).strip("\"'").replace("0o", "").lstrip("0").zfill(4)
