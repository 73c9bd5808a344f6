"""Reading PDFs back as a person would see them."""

import io

import pikepdf
import pypdfium2


def page_texts(pdf):
    """Each page's text, with every run of white space as one space."""
    return [" ".join(page.get_textpage().get_text_bounded().split()) for page in pypdfium2.PdfDocument(pdf)]


def all_text(pdf):
    return " ".join(page_texts(pdf))


def squeezed(text):
    """For comparing text that may have been broken over lines anywhere."""
    return "".join(text.split())


def images(pdf):
    with pikepdf.open(io.BytesIO(pdf)) as document:
        streams = [each for each in document.objects if isinstance(each, pikepdf.Stream)]
        return [stream.read_raw_bytes() for stream in streams if stream.get("/Subtype") == "/Image"]
