"""Mirror-like objects, from posed and masked photos.

`python -m vrecon.specular prepare CAPTURE` finds the poses and the masks of a capture that has only photos.
"""

from vrecon._specular import Photo, read_panorama, read_photos, reconstruct, reconstruct_folder

__all__ = ["Photo", "read_panorama", "read_photos", "reconstruct", "reconstruct_folder"]
