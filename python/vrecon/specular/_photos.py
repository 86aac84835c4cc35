"""Finding and decoding the photos of a capture."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageOps

from vrecon._results import Error

HEIF_EXTENSIONS = {".heic", ".heif"}
EXTENSIONS = {".jpg", ".jpeg", ".png", ".tif", ".tiff"} | HEIF_EXTENSIONS

# The solver reads no larger photo.
MAX_SIDE_PX = 8192


def list_photos(images: Path) -> list[str]:
    """Returns the photos' names, which may have subfolders."""
    files = (file.relative_to(images) for file in images.rglob("*") if file.suffix.lower() in EXTENSIONS)
    return sorted(file.as_posix() for file in files if not file.name.startswith("."))


def open_photo(path: Path) -> Image.Image:
    """Decodes a photo into 8-bit RGB, turned as the solver will read it: a HEIC upright, and any other as stored."""
    if path.suffix.lower() in HEIF_EXTENSIONS:
        import pillow_heif

        pillow_heif.register_heif_opener()
    try:
        with Image.open(path) as photo:
            if max(photo.size) > MAX_SIDE_PX:
                raise Error(f"{path} is {photo.width} x {photo.height}; expected at most {MAX_SIDE_PX} pixels a side")
            if photo.mode == "I;16":
                # Pillow would clip 16-bit grey at 255.
                return photo.point(lambda level: level / 256).convert("RGB")
            return photo.convert("RGB")
    except (OSError, EOFError, ValueError, Image.DecompressionBombError) as error:
        raise Error(f"{path} cannot be decoded ({error}); expected a whole photo") from error


def stored_box(photo: Image.Image, shown_px: tuple[int, int, int, int]) -> NDArray[np.float64]:
    """Converts a box from the pixels of the photo as a viewer shows it, into fractions of the photo as it is stored."""
    numbers = Image.fromarray(np.arange(photo.width * photo.height, dtype=np.int32).reshape(photo.height, photo.width))
    numbers.getexif()[ExifTags.Base.Orientation] = photo.getexif().get(ExifTags.Base.Orientation, 1)
    shown = np.asarray(ImageOps.exif_transpose(numbers))
    (left, top, right, bottom), (height, width) = shown_px, shown.shape
    if not (0 <= left < right <= width and 0 <= top < bottom <= height):
        raise Error(f"the box is {shown_px}; expected left, top, right and bottom within {width} x {height} pixels")
    rows, columns = np.divmod(shown[[top, bottom - 1], [left, right - 1]], photo.width)
    corners = np.array([[columns.min(), rows.min()], [columns.max() + 1, rows.max() + 1]])
    return np.asarray(corners / photo.size)
