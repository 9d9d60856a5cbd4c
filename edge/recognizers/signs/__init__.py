"""Isolated signs: features, an iRDML metric, the nearest row of its table, and a spotter for live streams."""
