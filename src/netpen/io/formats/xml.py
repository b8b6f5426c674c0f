"""XML, parsed without loading a DTD or expanding entities."""

import re
from xml.etree.ElementTree import Element

from defusedxml import DefusedXmlException, ElementTree

from netpen.errors import InputError
from netpen.io import limits
from netpen.io.source import Source


def is_xml(source: Source) -> bool:
    return re.match(rb"\s*<(\?xml|!--|!DOCTYPE|graphml|pathway|html)", source.data) is not None


def parse_xml(source: Source) -> Element:
    """The root element, with namespaces taken off every tag."""
    limits.refuse_past(limits.MAX_XML_BYTES, source.data.size, "bytes of XML")
    # The text is UTF-8 by now, whatever the declaration says.
    declared = rb"""^(\s*<\?xml[^>]*?)encoding=["'][^"']*["']"""
    data = re.sub(declared, rb"\1", source.data.to_pybytes(), count=1)
    try:
        root = ElementTree.fromstring(data.lstrip())
    except DefusedXmlException:
        raise InputError("It declares XML entities, which are not expanded. Remove them.") from None
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise InputError(f"The XML is damaged or cut short: {error}.") from None
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
    return root
