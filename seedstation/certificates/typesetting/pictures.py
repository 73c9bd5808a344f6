"""Photos and the logo. Each is decoded and encoded afresh, so that nothing but its pixels reaches the PDF."""

import io
from collections.abc import Callable

from PIL import Image
from reportlab.lib.units import mm
from reportlab.lib.utils import ImageReader
from reportlab.platypus import Flowable

from seedstation.certificates.typesetting.charts import Chart

PIXELS_PER_POINT = 3  # 216 dots an inch
LOGO_ROOM = (34 * mm, 18 * mm)


class Logo(Flowable):
    def __init__(self, content: bytes) -> None:
        super().__init__()
        self.picture = Image.open(io.BytesIO(content)).convert("RGB")
        scale = min(room / side for room, side in zip(LOGO_ROOM, self.picture.size, strict=True))
        self.width, self.height = (scale * side for side in self.picture.size)

    def draw(self) -> None:
        self.canv.drawImage(ImageReader(self.picture), 0, 0, self.width, self.height)


class Photo(Chart):
    """Centred in its place. It is fetched only when drawn."""

    def __init__(self, fetch: Callable[[], bytes], height: float) -> None:
        super().__init__(height)
        self.fetch = fetch

    def draw(self) -> None:
        picture = Image.open(io.BytesIO(self.fetch())).convert("RGB")
        picture.thumbnail((PIXELS_PER_POINT * self.width, PIXELS_PER_POINT * self.height))
        picture.info.clear()  # Pillow would carry a comment over
        encoded = io.BytesIO()
        picture.save(encoded, "JPEG", quality=82)
        self.canv.drawImage(ImageReader(encoded), 0, 0, self.width, self.height, preserveAspectRatio=True)
