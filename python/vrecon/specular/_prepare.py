"""The job of `prepare`: adding to a capture the poses and the masks that it lacks."""

import math
import os
import warnings
from dataclasses import dataclass
from pathlib import Path

from PIL import Image

from vrecon._results import CaptureWarning, Error
from vrecon.specular._files import completing
from vrecon.specular._length import measure_length
from vrecon.specular._masks import outline_object
from vrecon.specular._outlines import Outlines
from vrecon.specular._photos import list_photos, open_photo, stored_box
from vrecon.specular._views import MIN_PHOTOS, Box, Say, Segmenter, View, read_views

# Every pair of photos is matched, so the time grows with the square of their number.
MAX_PHOTOS = 200

CACHE = "prepare-cache"
POSE_FILES = ("sparse", "transforms.json", "transforms_train.json", "poses_bounds.npy")

# If the segmenter's region and the volume's silhouette have a lower IoU than this, a mask deserves a look.
DOUBTFUL_AGREEMENT = 0.8

# The masks alone can put the scale off by this share, so a smaller doubt is not worth a warning.
DOUBTFUL_SCALE = 0.02


@dataclass(frozen=True)
class Options:
    model: str
    box: tuple[str, tuple[int, int, int, int]] | None = None
    """A photo's name, and the left, top, right and bottom of the object in it, as a viewer shows the photo."""
    length_m: float | None = None
    """The greatest distance between two points of the object."""
    threads: int | None = None

    def thread_count(self) -> int:
        return self.threads or len(os.sched_getaffinity(0))


def warn(message: str) -> None:
    warnings.warn(message, CaptureWarning, stacklevel=2)


def holds_something(path: Path) -> bool:
    return any(path.iterdir()) if path.is_dir() else path.exists()


def checked_photos(images: Path) -> list[str]:
    if not images.is_dir():
        raise Error(f"{images} is not a folder; expected the photos in it")
    names = list_photos(images)
    if not MIN_PHOTOS <= len(names) <= MAX_PHOTOS:
        raise Error(f"{images} has {len(names)} JPEG, HEIC, PNG or TIFF photos; expected {MIN_PHOTOS} to {MAX_PHOTOS}")
    return names


def checked_box(images: Path, names: list[str], options: Options) -> tuple[Path, Box] | None:
    if options.box is None:
        return None
    name, corners_px = options.box
    if name not in names:
        raise Error(f"the box is in {name}, which is not in {images}; expected a name such as {names[0]}")
    return images / name, stored_box(open_photo(images / name), corners_px)


def posed_views(poses: Path, images: Path, names: list[str]) -> list[View]:
    """Returns the photos that have a pose in the folder `poses`, and warns of the others."""
    by_file = {view.photo: view for view in read_views(poses)}
    found = {name: by_file.get(poses / "images" / name) for name in names}
    views = [View(images / name, view.lens, view.world_from_camera) for name, view in found.items() if view]
    if len(views) < MIN_PHOTOS:
        raise Error(f"only {len(views)} of the {len(names)} photos have a pose; expected at least {MIN_PHOTOS}")
    if unposed := [name for name, view in found.items() if not view]:
        warn(f"{len(unposed)} of the {len(names)} photos have no pose, and get no mask: {', '.join(unposed)}")
    return views


def marked_view(views: list[View], photo: Path, box: Box) -> tuple[View, Box]:
    for view in views:
        if view.photo == photo:
            return view, box
    raise Error(f"the box is in {photo.name}, which has no pose; expected it in another photo")


def write_masks(capture: Path, views: list[View], outlines: Outlines) -> None:
    with completing(capture / "masks") as folder:
        for view in views:
            file = folder / f"{view.photo.relative_to(capture / 'images')}.png"
            file.parent.mkdir(parents=True, exist_ok=True)
            width, height = open_photo(view.photo).size
            Image.fromarray(outlines.mask(view, (height, width))).convert("L").save(file)
    if doubtful := [view.photo.name for view in outlines.regions if outlines.agreement(view) < DOUBTFUL_AGREEMENT]:
        warn(f"{len(doubtful)} masks disagreed with the others and were corrected; look at {', '.join(doubtful)}")


def metres_per_unit(outlines: Outlines, length_m: float) -> float:
    length, doubt = measure_length(outlines.volume, outlines.regions)
    if doubt > DOUBTFUL_SCALE:
        warn(f"the scale may be off by {doubt:.0%}, since no photo sees the object's length from the side")
    return length_m / length


def load_segmenter(cache: Path, options: Options) -> Segmenter:
    from vrecon.specular._sam import Sam

    return Sam(options.model, cache / "embeddings", options.thread_count())


def prepare(capture: Path, options: Options, say: Say) -> list[str]:
    """Writes sparse/ and masks/, except where the capture has its own, and returns a sentence about each."""
    images, cache = capture / "images", capture / CACHE
    names = checked_photos(images)
    box = checked_box(images, names, options)
    own_poses = next((capture / name for name in POSE_FILES if holds_something(capture / name)), None)
    own_masks = holds_something(capture / "masks")
    needs_outlines = not own_masks or options.length_m is not None
    if options.length_m is not None and not 0 < options.length_m < math.inf:
        raise Error(f"the length is {options.length_m}; expected a positive number of metres")
    if options.length_m is not None and own_poses:
        raise Error(f"{own_poses} is never changed, so the length cannot scale it; move it away to have new poses")
    if box and not needs_outlines:
        raise Error(f"{capture / 'masks'} is never changed, so the box cannot help; move it away to have new masks")

    # Whatever is not installed fails here, before the long work. What is not needed does not have to be installed.
    if not own_poses:
        from vrecon.specular._poses import find_poses, write_scaled
    segmenter = load_segmenter(cache, options) if needs_outlines else None

    poses = capture if own_poses else find_poses(images, names, cache, options.thread_count(), say)
    views = posed_views(poses, images, names)
    if not own_poses and options.length_m is None:
        write_scaled(poses, 1, capture / "sparse")
    about_masks = f"{capture / 'masks'} was left as it is."
    if segmenter:
        outlines = outline_object(views, segmenter, marked_view(views, *box) if box else None, say)
        if not own_masks:
            say("Writing the masks")
            write_masks(capture, views, outlines)
            about_masks = f"{capture / 'masks'} shows the object in {len(outlines.regions)} of {len(views)} photos."
        if options.length_m is not None:
            write_scaled(poses, metres_per_unit(outlines, options.length_m), capture / "sparse")
    if own_poses:
        return [f"{own_poses} was left as it is.", about_masks]
    units = "at an arbitrary scale" if options.length_m is None else "in metres"
    return [f"{capture / 'sparse'} has the poses of {len(views)} of {len(names)} photos, {units}.", about_masks]
