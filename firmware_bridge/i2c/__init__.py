"""Sensors on an I2C bus. Each chip has a module, and `source` reads them all in turn."""
