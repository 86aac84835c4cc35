"""Camera poses from the photos alone, with COLMAP."""

import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np
import pycolmap
from PIL import ExifTags, Image

from vrecon._results import Error
from vrecon.specular._files import completing, fingerprint
from vrecon.specular._photos import open_photo
from vrecon.specular._views import MIN_PHOTOS, Say

# Features are found in copies of at most this size, since the solver shrinks the object to 640 pixels.
WORKING_SIDE_PX = 1600

# A few dozen photos around an object see its table from very different angles, and a table has little contrast. So the
# features adapt to foreshortening, and need a third of COLMAP's usual contrast.
SIFT = {"estimate_affine_shape": True, "peak_threshold": 0.002}

# Such photos also share few features, so a photo is placed by half as many points as usual, and points that only two
# photos see are used too.
MAPPING = {
    "mapper": {"abs_pose_min_num_inliers": 15},
    "triangulation": {"ignore_two_view_tracks": False},
    "min_model_size": MIN_PHOTOS,
    "extract_colors": False,
    "random_seed": 0,
}

# COLMAP matches a block of this many photos with another at a time, and heeds Ctrl-C only between blocks.
BLOCK_PHOTOS = 10

# Photos share a lens if they have the same size and the same values of these tags.
LENS_TAGS = (ExifTags.Base.LensModel, ExifTags.Base.FocalLength, ExifTags.Base.FocalLengthIn35mmFilm)

Groups = dict[tuple[tuple[int, int], str], list[str]]
"""The photos' names, by their size and their lens."""


def group_by_lens(images: Path, names: list[str]) -> Groups:
    groups = defaultdict(list)
    for name in names:
        photo = open_photo(images / name)
        tags = photo.getexif().get_ifd(ExifTags.IFD.Exif)
        groups[photo.size, repr([tags.get(tag) for tag in LENS_TAGS])].append(name)
    return groups


def write_working_copy(original: Path, copy: Path) -> None:
    """Writes a small JPEG, whatever its name says. It keeps the EXIF, for COLMAP's first focal length."""
    photo = open_photo(original)
    photo.thumbnail((WORKING_SIDE_PX, WORKING_SIDE_PX), Image.Resampling.LANCZOS)
    copy.parent.mkdir(parents=True, exist_ok=True)
    photo.save(copy, "JPEG", quality=98, exif=photo.getexif())


def find_features(images: Path, groups: Groups, database: Path, threads: int) -> None:
    with tempfile.TemporaryDirectory() as copies, completing(database) as partial:
        for names in groups.values():
            for name in names:
                write_working_copy(images / name, Path(copies, name))
            options = {"num_threads": threads, "sift": SIFT}
            pycolmap.extract_features(partial, copies, names, pycolmap.CameraMode.SINGLE, extraction_options=options)


def restore_sizes(model: pycolmap.Reconstruction, groups: Groups) -> None:
    """Converts a model of the working copies into one of the photos themselves."""
    sizes = {name: size for (size, _), names in groups.items() for name in names}
    for image in model.images.values():
        scale = np.divide(sizes[image.name], (image.camera.width, image.camera.height))
        for point in image.points2D:
            point.xy = scale * point.xy
    for image in model.images.values():
        image.camera.rescale(*sizes[image.name])


def write_model(model: pycolmap.Reconstruction, sparse: Path) -> None:
    with completing(sparse) as partial:
        (partial / "0").mkdir(parents=True)
        model.write(partial / "0")


def find_poses(images: Path, names: list[str], cache: Path, threads: int, say: Say) -> Path:
    """Returns a folder in the cache whose sparse/0 is the largest model that COLMAP makes of the photos."""
    folder = cache / f"poses-{fingerprint((images / name for name in names), names, pycolmap.__version__, SIFT)}"
    database = folder / "database.db"
    if (folder / "sparse").exists():
        return folder
    pycolmap.logging.minloglevel = pycolmap.logging.Level.FATAL
    say(f"Finding features in {len(names)} photos")
    groups = group_by_lens(images, names)
    if not database.exists():
        find_features(images, groups, database, threads)
    # COLMAP skips the pairs that an interrupted run has left in the database.
    say(f"Matching {len(names) * (len(names) - 1) // 2} pairs of photos")
    pycolmap.match_exhaustive(database, {"num_threads": threads}, {"block_size": BLOCK_PHOTOS})
    say("Finding the poses")
    with tempfile.TemporaryDirectory() as scratch:
        models = pycolmap.incremental_mapping(database, images, scratch, {"num_threads": threads} | MAPPING)
    if not models:
        raise Error(
            f"COLMAP could not join the photos in {images}; expected sharp photos, at most about 30 degrees apart, of "
            "still surroundings with a pattern, such as a newspaper under the object"
        )
    model = max(models.values(), key=lambda model: model.num_reg_images())
    restore_sizes(model, groups)
    write_model(model, folder / "sparse")
    return folder


def write_scaled(poses: Path, scale: float, sparse: Path) -> None:
    """Writes the model that find_poses made to the new folder `sparse`, with its lengths multiplied by `scale`."""
    model = pycolmap.Reconstruction(poses / "sparse/0")
    model.transform(pycolmap.Sim3d(scale, pycolmap.Rotation3d(), [0, 0, 0]))
    write_model(model, sparse)
