import functools
import operator
import re


@functools.total_ordering
class LooseVersion:
    """Compares versions part by part. Letters come before numbers."""

    def __init__(self, vstring):
        self.vstring = str(vstring)
        self.version = [int(part) if part.isdigit() else part for part in re.findall(r"\d+|[a-zA-Z]+", self.vstring)]

    def _key(self):
        return [(isinstance(part, int), part) for part in self.version]

    def __eq__(self, other):
        return self._key() == type(self)(other)._key()

    def __lt__(self, other):
        return self._key() < type(self)(other)._key()

    def __hash__(self):
        return hash(tuple(self._key()))

    def __str__(self):
        return self.vstring


class Version(LooseVersion):
    """Also takes 1.0 for 1, and puts 1.0rc1 before it."""

    def _key(self):
        release = re.match(r"v?([\d.]*)(.*)", self.vstring)
        numbers = [int(part) for part in release.group(1).split(".") if part]
        while numbers[-1:] == [0]:
            numbers.pop()
        suffix = LooseVersion(release.group(2))
        stage = {"dev": -2, "a": -1, "alpha": -1, "b": -1, "beta": -1, "rc": -1}.get(suffix.version[0], 1) if suffix.version else 0
        return [tuple(numbers), stage, tuple(suffix._key())]


StrictVersion = parse = Version


def version_cmp(pkg1, pkg2, ignore_epoch=False):
    first, second = (LooseVersion(str(v).split(":", 1)[-1] if ignore_epoch else v) for v in (pkg1, pkg2))
    return (first > second) - (first < second)


def compare(ver1="", oper="==", ver2="", cmp_func=None, ignore_epoch=False):
    tests = {"<": operator.lt, "<=": operator.le, "==": operator.eq, "!=": operator.ne, ">=": operator.ge, ">": operator.gt}
    order = (cmp_func or version_cmp)(ver1, ver2, ignore_epoch=ignore_epoch)
    return oper in tests and order is not None and tests[oper](order, 0)
