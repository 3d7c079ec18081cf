"""matplotlib's SVG, made fit to be both a file and a part of the page."""

import re
from xml.etree.ElementTree import Element, SubElement, fromstring, tostring

from ..markup import printable
from .chart import INK, PICKED, Point, shortened

XLINK = "http://www.w3.org/1999/xlink"
FONTS = "'Helvetica Neue', Helvetica, Arial, 'Liberation Sans', sans-serif"
ENLARGED = 1.12  # at which these are about as wide as DejaVu Sans, for which the plot was laid out


def for_the_web(svg: bytes, description: str, slot: Point | None = None) -> bytes:
    """Groups get classes and hints in place of ids, and styles become attributes. `slot` is free in the legend."""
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
    if slot:
        _add_picks(root, *slot)
    root.attrib |= {"xmlns": "http://www.w3.org/2000/svg", "xmlns:xlink": XLINK, "font-family": FONTS}
    root.attrib |= {"stroke-linejoin": "round", "role": "img", "aria-label": printable(description)}
    return tostring(root, "utf-8") + b"\n"


def _add_picks(root: Element, x: float, y: float) -> None:
    """Each tagged line again, over all else and with its name in the legend. Only the page's CSS shows one."""
    for group in [
        group for group in root.iter("g") if group.get("class") and group.find("title") is not None
    ]:
        pick = SubElement(root, "g", {"class": f"picked {group.get('class')}", "display": "none"})
        stroke = {
            "fill": "none",
            "stroke": PICKED.colour,
            "stroke-width": f"{PICKED.width}",
            "stroke-linecap": "round",
        }
        for path in group.findall("path"):
            clipped = {key: value for key, value in path.items() if key == "clip-path"}
            SubElement(
                pick, "path", stroke | clipped, d=f"{path.get('d')} h 0"
            )  # so that a lone point is a dot
        SubElement(pick, "path", stroke, d=f"M {x + 1:.1f} {y} h 22")
        name = SubElement(
            pick, "text", {"font-size": f"{11 * ENLARGED:.1f}"}, x=f"{x + 28:.1f}", y=f"{y + 4}", fill=INK
        )
        name.text = shortened(group.findtext("title", ""))
