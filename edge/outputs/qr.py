"""A link for a phone's camera."""

import io

from rich.console import Console
from rich.text import Text


def print_link(console: Console, link: str) -> None:
    """With its QR code, on a terminal."""
    if console.is_terminal:
        import segno  # few runs need it, and it is slow to import

        segno.make_qr(link).terminal(code := io.StringIO(), border=2, compact=True)
        console.print(Text(code.getvalue().rstrip("\n"), "bright_white on black"), soft_wrap=True)
    console.print(Text(link), soft_wrap=True)
