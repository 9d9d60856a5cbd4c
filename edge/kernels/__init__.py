"""All Numba code: arrays in, arrays out, no I/O. Signals are float32 and C-contiguous, one frame a row."""
