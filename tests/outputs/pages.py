"""Reading a report without a browser."""

import json
import re
from html import unescape


def text_of(markup):
    return " ".join(unescape(re.sub(r"<[^>]*>", " ", markup)).split())


def value(cell):
    """The first number of a cell."""
    return float(re.search(r"-?[\d.]+", cell.replace("\N{MINUS SIGN}", "-"))[0])


def numbers(text):
    return [float(each) for each in re.findall(r"-?\d[\d.]*", text.replace("\N{MINUS SIGN}", "-"))]


class Page:
    def __init__(self, file):
        self.html = file.read_text("utf-8")
        self.body, rest = self.html.split('<script type="application/json" id="data">', 1)
        self.data = json.loads(rest[: rest.index("</script>")])
        self.sections = re.findall(r'<(?:section|details) id="(\w+)"', self.body)

    def markup(self, name):
        return re.search(rf'<(section|details|figure)[^>]* id="{name}".*?</\1>', self.body, re.S)[0]

    def text(self, name):
        return text_of(self.markup(name))

    def table(self, name):
        """Its rows, the header first."""
        rows = re.findall(r"<tr.*?</tr>", self.markup(name), re.S)
        return [[text_of(cell) for cell in re.findall(r"<t[dh][ >].*?</t[dh]>", row, re.S)] for row in rows]
