"""Built-in models, with the scripts that rebuild them. Installed as `edge.builtin`."""
