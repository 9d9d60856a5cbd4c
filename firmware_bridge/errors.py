"""The errors that handsay raises on purpose. Each message is one sentence with the cause and the cure."""


class HandsayError(Exception):
    """The root of them all."""


class InputError(HandsayError, ValueError):
    """A file, an option or an array that can't be used as given."""


class ChannelError(InputError):
    """Frames that lack channels which a model needs."""


def could_not(verb: str, failures: list[str]) -> InputError:
    """One sentence for many failures: the first in full, and a count of the rest."""
    others = f" (nor {len(failures) - 1} more)" if len(failures) > 1 else ""
    return InputError(f"can't {verb} {failures[0]}{others}")
