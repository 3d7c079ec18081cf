"""matplotlib's SVG, made fit to be both a file and a part of the page."""

import re
from xml.etree.ElementTree import Element, fromstring, tostring

from ..markup import printable

XLINK = "http://www.w3.org/1999/xlink"
FONTS = "'Helvetica Neue', Helvetica, Arial, 'Liberation Sans', sans-serif"
ENLARGED = 1.12  # at which these are about as wide as DejaVu Sans, for which the plot was laid out


def for_the_web(svg: bytes, description: str) -> bytes:
    """Groups get classes and hints in place of ids, and styles become attributes, which CSS can override."""
    root = fromstring(svg)
    root.remove(root[0])  # a style sheet that would apply to the whole page
    for element in list(root.iter()):
        element.tag, element.tail = element.tag.partition("}")[2], None
        attributes = element.attrib
        attributes |= dict(re.findall(r"([\w-]+): ([^;]+)", attributes.pop("style", "")))
        if link := attributes.pop(f"{{{XLINK}}}href", None):
            attributes["xlink:href"] = link
        if "d" in attributes:
            attributes["d"] = " ".join(re.sub(r"(\.\d\d)\d+", r"\1", attributes["d"]).split())
        if element.tag == "text":
            del attributes["font-family"]
            attributes["font-size"] = f"{float(attributes['font-size'].removesuffix('px')) * ENLARGED:.1f}"
        elif element.tag == "g" and "|" in (name := attributes.pop("id", "")):
            attributes["class"], _, hint = name.partition("|")
            if hint:
                element.insert(0, title := Element("title"))
                title.text = hint
    root.attrib |= {"xmlns": "http://www.w3.org/2000/svg", "xmlns:xlink": XLINK, "font-family": FONTS}
    root.attrib |= {"stroke-linejoin": "round", "role": "img", "aria-label": printable(description)}
    return tostring(root, "utf-8") + b"\n"
