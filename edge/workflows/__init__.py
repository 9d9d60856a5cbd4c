"""Whole jobs, shared by the commands and by Python callers."""
