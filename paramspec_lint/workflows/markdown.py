"""Put users' text into Markdown so that it stays text."""

import re


def code(text: str) -> str:
    """Return a code span on one line, in which no link, mention or HTML is live."""
    text = " ".join(text.split())
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    padding = " " * ("`" in text)
    return f"{fence}{padding}{text}{padding}{fence}"


def prose(text: str) -> str:
    """Escape all but the code spans, since a reason may quote a comment."""
    return re.sub(r"(`[^`]*`)|[\\`*_<\[~&]", lambda match: match[1] or f"\\{match[0]}", text)


def row(*cells: str) -> str:
    return "| " + " | ".join(" ".join(cell.split()).replace("|", r"\|") for cell in cells) + " |"
