"""How the library reaches Brine. Nothing here is for extensions."""
