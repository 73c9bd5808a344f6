"""PDF/A-2b. It allows no attachment but another PDF/A, so data travels in the XMP metadata, under a declared schema."""

import io
from html import escape

import pikepdf
from lxml import etree

from seedstation.common.errors import SeedStationError

LARGEST_DATA = 9_000_000  # bytes; XML parsers give up at ten million
NAMESPACE = "urn:seedstation:certificate:1#"
_DESCRIPTIONS_END = b"</rdf:RDF>"
_DATA = """\
<rdf:Description rdf:about="" xmlns:seedstation="{namespace}"><seedstation:Results>{data}</seedstation:Results>
</rdf:Description>
<rdf:Description rdf:about="" xmlns:pdfaExtension="http://www.aiim.org/pdfa/ns/extension/"
 xmlns:pdfaSchema="http://www.aiim.org/pdfa/ns/schema#" xmlns:pdfaProperty="http://www.aiim.org/pdfa/ns/property#">
<pdfaExtension:schemas><rdf:Bag><rdf:li rdf:parseType="Resource">
<pdfaSchema:schema>SeedStation certificate</pdfaSchema:schema>
<pdfaSchema:namespaceURI>{namespace}</pdfaSchema:namespaceURI>
<pdfaSchema:prefix>seedstation</pdfaSchema:prefix>
<pdfaSchema:property><rdf:Seq><rdf:li rdf:parseType="Resource">
<pdfaProperty:name>Results</pdfaProperty:name>
<pdfaProperty:valueType>Text</pdfaProperty:valueType>
<pdfaProperty:category>external</pdfaProperty:category>
<pdfaProperty:description>The results of this document, as JSON</pdfaProperty:description>
</rdf:li></rdf:Seq></pdfaSchema:property>
</rdf:li></rdf:Bag></pdfaExtension:schemas>
</rdf:Description>
"""

etree.register_namespace("seedstation", NAMESPACE)  # signing rewrites the metadata, and would invent a prefix


def archival(content: bytes, data: str) -> bytes:
    from pikepdf import pdfa

    if len(data.encode()) > LARGEST_DATA:
        raise SeedStationError(f"The results take more than {LARGEST_DATA // 10**6} MB as data.", "Divide the lot.")
    written = io.BytesIO()
    with pikepdf.open(io.BytesIO(content)) as pdf:
        for page in pdf.pages:
            del page.obj["/Trans"]  # reportlab's empty slide transition
        pdfa.prepare(pdf, "2b")
        if data:  # after prepare(), which drops properties that it does not know
            added = _DATA.format(namespace=NAMESPACE, data=escape(data, quote=False)).encode()
            metadata = pdf.Root.Metadata
            metadata.write(metadata.read_bytes().replace(_DESCRIPTIONS_END, added + _DESCRIPTIONS_END))
        pdf.save(written, **pdfa.resolve_save_kwargs("2b"))
    return written.getvalue()


def embedded_data(content: bytes) -> str:
    """The data that `archival` stored, or nothing."""
    with pikepdf.open(io.BytesIO(content)) as pdf:
        return str(pdf.open_metadata().get(f"{{{NAMESPACE}}}Results", ""))
