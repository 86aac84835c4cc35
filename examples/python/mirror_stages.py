"""mirror_stages.py CAPTURE OUT.ply: makes the mesh of vrecon-specular, stage by stage."""

import sys
from pathlib import Path

from vrecon import specular


def main(capture: Path, out: Path) -> None:
    file = specular.find_panorama(capture)
    panorama = specular.read_panorama(file) if file else None

    views = specular.place_views(specular.read_photos(capture))
    rough = specular.carve_hull(views)
    table = specular.find_table(views, rough.mesh)
    hull = specular.remesh_hull(views, rough, table)

    estimate = specular.estimate_environment(views, hull.mesh, table, panorama)
    radiometry = specular.fit_radiometry(views, hull.mesh, estimate.environment, estimate.response)
    model = specular.Model(views, estimate.environment, radiometry)
    specular.check_appearance(model, hull.mesh)

    refinement = specular.refine(model, hull)
    mesh = refinement.mesh
    if fault := specular.check_agreement(refinement):
        print(f"the mesh is only the visual hull, since {fault}", file=sys.stderr)
        mesh = specular.fine_hull(views, rough, table).mesh
    specular.write_ply(out, specular.finish_mesh(views, mesh, hull.edge_length), views.mesh_origin)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
