"""The page for the wearer's phone: a thin client of the control socket."""
