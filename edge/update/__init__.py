"""Signed model updates, on The Update Framework: the maker's end and the device's."""
