"""Hardware to frames: serial links, line formats and their simulators."""
