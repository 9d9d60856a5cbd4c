"""The live loop, and what feeds it and is fed by it."""
