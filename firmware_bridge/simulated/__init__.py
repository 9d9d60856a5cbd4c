"""A simulated signer, and a glove that sends their frames down a real pseudo-terminal."""
