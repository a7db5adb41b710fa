"""Brine's own execution modules, such as salt.modules.cmdmod."""
import sys

from salt._brine.dunders import BuiltInImporter

sys.meta_path.append(BuiltInImporter(__name__, "functions"))
