"""What to say about a file that is in none of the formats."""

from seedstation.common.errors import SeedStationError
from seedstation.instruments.formats.refusals import EXPORT_SPECTRUM, refusal

AS_TABLE = 'Save it as "CSV UTF-8" or as .xlsx.'
KINDS: dict[tuple[bytes, ...], tuple[str, str]] = {
    (b"\xff\xfe", b"\xfe\xff"): ('UTF-16 ("Unicode") text', AS_TABLE),
    (b"\xd0\xcf\x11\xe0",): (
        "an older Excel file, a workbook with a password, or a project file of an instrument's software",
        "Save a table as .xlsx without a password; export a spectrum as JCAMP-DX or CSV.",
    ),
    (b"%PDF",): ("a PDF document", EXPORT_SPECTRUM),
    (b"\x89PNG", b"\xff\xd8\xff", b"II*\0", b"MM\0*", b"GIF8", b"BM"): ("a picture", EXPORT_SPECTRUM),
    (b"\x89HDF",): ("an HDF5 file, such as a session", "Open a session from the window; import the scans themselves."),
}


def not_readable(content: bytes) -> SeedStationError:
    unknown = ("damaged, or in no format that SeedStation reads", "Export the spectrum as .sp, JCAMP-DX or CSV.")
    return refusal(next((kind for signatures, kind in KINDS.items() if content.startswith(signatures)), unknown))
