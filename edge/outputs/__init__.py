"""Where events go: speech, the terminal and JSON lines. None of them ever holds up recognition."""
