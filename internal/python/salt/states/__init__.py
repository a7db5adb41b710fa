"""Brine's own state modules, such as salt.states.file."""
import sys

from salt._brine.dunders import BuiltInImporter

sys.meta_path.append(BuiltInImporter(__name__, "states"))
