"""Fingerspelling: hand shapes by a support vector machine, held and traced into words."""
