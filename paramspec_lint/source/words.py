"""Find a name in a file's text, which is far quicker than walking its tree."""

import re
from collections import defaultdict

_WORD = re.compile(r"\w+")
# A search takes under a hundredth of the time of listing every word.
_MOST_SEARCHES = 150


class WordFinder:
    def __init__(self, text: str) -> None:
        self._text = text
        self._offsets: dict[str, list[int]] = defaultdict(list)
        self._is_complete = False

    def offsets(self, word: str) -> list[int]:
        """Where a whole word starts, in order, in code, strings and comments alike."""
        if not (self._is_complete or word in self._offsets):
            if len(self._offsets) < _MOST_SEARCHES:
                self._search(word)
            else:
                self._list_all()
        return self._offsets[word]

    def _search(self, word: str) -> None:
        text, start = self._text, -1
        while word and (start := text.find(word, start + 1)) >= 0:
            follows_a_letter = start and _WORD.match(text, start - 1, start)
            if not follows_a_letter and (found := _WORD.match(text, start)) and found[0] == word:
                self._offsets[word].append(start)

    def _list_all(self) -> None:
        self._offsets = defaultdict(list)
        for found in _WORD.finditer(self._text):
            self._offsets[found[0]].append(found.start())
        self._is_complete = True
