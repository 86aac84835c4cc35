"""Closed meshes of moving people, from a few RGB-D cameras.

    for mesh in vrecon.reconstruct("capture"):
        print(mesh.frame, mesh.vertices.shape)

`reconstruct` yields a capture's meshes, `fuse` writes them to a folder, and a `Reconstructor` makes them from arrays as
they arrive. `vrecon.specular` reconstructs mirror-like objects, and `vrecon.distributed` spreads a job over a cluster.
"""

from vrecon._core import *  # noqa: F403  # Which names there are depends on the targets that were built.
from vrecon._core import __version__ as __version__
from vrecon._options import FuseOptions as FuseOptions
from vrecon._options import Options as Options
from vrecon._options import ReadingOptions as ReadingOptions
from vrecon._options import StreamOptions as StreamOptions
from vrecon._results import CaptureWarning as CaptureWarning
from vrecon._results import Comparison as Comparison
from vrecon._results import Error as Error
from vrecon._results import FrameError as FrameError
from vrecon._results import FuseSummary as FuseSummary
from vrecon._results import Lighting as Lighting
from vrecon._results import MirrorResult as MirrorResult
from vrecon._results import Motion as Motion
from vrecon._results import RigCheck as RigCheck
from vrecon._results import Survey as Survey
from vrecon._results import ViewShifts as ViewShifts
from vrecon._results import WarningText as WarningText
