"""Finding which thing is the object, and roughly how large it is, from a few photos."""

from dataclasses import dataclass

import numpy as np

from vrecon._results import Error
from vrecon.specular._aim import find_target
from vrecon.specular._outlines import Outlines, fuse, prompt_with, spread_out
from vrecon.specular._views import MIN_PHOTOS, WHOLE_PHOTO, Box, Points, Proposal, Segmenter, View, is_within
from vrecon.specular._volume import Volume

SURVEY_PHOTOS = 10
SURVEY_VOXELS = 64

# The object's radius is guessed to be each of these shares of the photos' shorter side, or of the user's box.
RADII_OF_PHOTO = (0.12, 0.2, 0.3, 0.4, 0.5)
RADII_OF_BOX = (0.4, 0.5, 0.6)

# The space that is searched reaches this many radii from the target.
SEARCHED_RADII = 1.5


@dataclass(frozen=True)
class Guess:
    """A ball that the object may fill."""

    centre: Points
    radius: float
    boxed: bool = True
    """Whether the segmenter is told of the ball's size. If not, it outlines the whole thing that the centre lies on."""

    def outline(self, view: View, segmenter: Segmenter) -> Proposal:
        place, reach = view.project(self.centre[None]), view.length_px(self.radius, self.centre) / view.size_px
        box = np.clip(place + np.array([-reach, reach]), 0, 1) if self.boxed else None
        proposals = segmenter.propose(view.photo, WHOLE_PHOTO, box, place)
        return max(proposals, key=lambda found: found.score if self.boxed else np.mean(found.logits > 0))


def follow(guess: Guess, views: list[View], segmenter: Segmenter) -> Outlines:
    """Returns the outlines that a guess leads to, after one round of prompting from their volume."""
    reach = SEARCHED_RADII * guess.radius
    space = Volume.filling(guess.centre - reach, guess.centre + reach, SURVEY_VOXELS)
    volume = fuse({view: guess.outline(view, segmenter) for view in views}, space).volume
    return fuse({view: prompt_with(volume, view, WHOLE_PHOTO, segmenter) for view in views}, space)


def merit(outlines: Outlines) -> float:
    """Rates outlines by how well they agree with each other, and by how sure the segmenter is of them."""
    return float(np.mean([outlines.agreement(view) * region.score for view, region in outlines.regions.items()]))


def views_around(target: Points, views: list[View]) -> list[View]:
    """Returns a few photos that show the target, from directions that are spread widely."""
    facing = [view for view in views if is_within(view.project(target[None]))[0]]
    if len(facing) < MIN_PHOTOS:
        raise Error(f"only {len(facing)} photos show the object; expected at least {MIN_PHOTOS}")
    offsets = np.array([view.centre - target for view in facing])
    return [facing[i] for i in spread_out(offsets / np.linalg.norm(offsets, axis=1, keepdims=True), SURVEY_PHOTOS)]


def survey(views: list[View], segmenter: Segmenter, marked: tuple[View, Box] | None) -> Outlines:
    """Tries several guesses at the object, and returns the outlines of the best."""
    if marked:
        view, box = marked
        target = find_target(views, through=(view.centre, view.ray(box.mean(0))))
        chosen = views_around(target, views)
        side = float((np.ptp(box, axis=0) * view.size_px).max()) / view.length_px(1, target)
        guesses = [Guess(target, share * side) for share in RADII_OF_BOX]
    else:
        target = find_target(views)
        chosen = views_around(target, views)
        side = float(np.median([view.size_px.min() / view.length_px(1, target) for view in chosen]))
        guesses = [Guess(target, share * side) for share in RADII_OF_PHOTO] + [Guess(target, side / 2, boxed=False)]
    return max((follow(guess, chosen, segmenter) for guess in guesses), key=merit)
