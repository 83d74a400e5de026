"""Short digests that are the same on every machine."""

import hashlib
import string


def digest(text: str) -> str:
    """Eight letters. Digits would read as line numbers."""
    hashed = hashlib.sha256(text.encode("utf-8", "backslashreplace")).digest()
    return "".join(string.ascii_lowercase[byte % 26] for byte in hashed[:8])
