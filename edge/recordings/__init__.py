"""Takes and data sets, and the files they come from."""
