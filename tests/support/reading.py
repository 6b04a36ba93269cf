"""A page as it reads before anything is unfolded."""

from html.parser import HTMLParser


class _Reader(HTMLParser):
    def __init__(self):
        super().__init__()
        self.words, self.inside, self.hidden = [], False, []

    def handle_starttag(self, tag, attrs):
        self.inside |= tag == "main"
        if tag == "details":
            self.hidden.append("open" not in dict(attrs))
        elif tag == "summary":
            self.closed, self.hidden[-1] = self.hidden[-1], False

    def handle_endtag(self, tag):
        self.inside &= tag != "main"
        if tag == "details":
            self.hidden.pop()
        elif tag == "summary":
            self.hidden[-1] = self.closed

    def handle_data(self, data):
        if self.inside and not any(self.hidden):
            self.words += data.split()


def open_words(html):
    """The words of its main part outside closed `<details>`, whose summaries count."""
    reader = _Reader()
    reader.feed(html)
    return reader.words
