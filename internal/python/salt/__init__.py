"""Brine's own small version of the parts of Salt that extensions and scripts import."""
