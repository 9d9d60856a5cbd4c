"""The recognizers, behind the one interface in `base`."""
