"""The stages of vrecon.specular, one by one, and their settings."""

import gc
import json
import sys
from types import SimpleNamespace

import numpy as np
import pytest
from helpers import ROOT, points_of, read_ply
from mirror_examples import EACH_SETUP, assert_same_as_the_program

import vrecon
from vrecon import specular

FEW_STEPS = {"max_carving_rounds": 1, "crevice_rounds": 0, "settling_steps": 1, "max_detail_steps": 2}


@pytest.fixture(scope="module")
def scene(shoot):
    views = specular.place_views(specular.read_photos(shoot / "capture"))
    rough = specular.carve_hull(views)
    hull = specular.remesh_hull(views, rough)
    panorama = specular.read_panorama(shoot / "capture/panorama.hdr")
    estimate = specular.estimate_environment(views, hull.mesh, panorama=panorama)
    radiometry = specular.fit_radiometry(views, hull.mesh, estimate.environment, estimate.response)
    model = specular.Model(views, estimate.environment, radiometry)
    truth = views.to_scene(vrecon.read_mesh(shoot / "truth.ply"))
    return SimpleNamespace(views=model.views, rough=rough, hull=hull, model=model, truth=truth)


def normals_of(mesh):
    corners = mesh.vertices[mesh.faces]
    sums = np.zeros_like(mesh.vertices)
    np.add.at(sums, mesh.faces, np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])[:, None])
    return sums / np.linalg.norm(sums, axis=1, keepdims=True)


@EACH_SETUP
def test_the_example_gives_the_bytes_of_the_program(setup, tmp_path):
    assert_same_as_the_program([sys.executable, ROOT / "examples/python/mirror_stages.py"], setup, tmp_path)


def test_the_radiometry_has_the_true_tint_and_a_row_for_each_photo(scene):
    radiometry = scene.model.radiometry
    assert scene.views.names == [f"{i:02}.jpg" for i in range(16)]
    assert radiometry.tint == pytest.approx([1, 0.8, 0.4], abs=0.06)
    assert radiometry.gains == pytest.approx(radiometry.response.exposures * radiometry.tint)
    assert scene.model.environment.backgrounds_match
    assert specular.find_table(scene.views, scene.rough.mesh) is None


def test_the_likeliest_normal_on_the_true_surface_is_the_true_one(scene):
    distribution = specular.NormalDistribution(scene.model, scene.truth)
    step = len(scene.truth.vertices) // 50
    found = [distribution.at(point) for point in scene.truth.vertices[::step]]
    peaks = np.array([one.normals[one.log_densities.argmax()] for one in found])
    assert np.degrees(np.median(np.linalg.norm(peaks - normals_of(scene.truth)[::step], axis=1))) < 2


def test_the_true_shape_renders_more_like_the_photos_than_the_hull(scene, shoot):
    of_truth, of_hull = (specular.rerender(scene.model, mesh).errors for mesh in (scene.truth, scene.hull.mesh))
    assert of_truth.mean() < 0.5 * of_hull.mean()
    photo = specular.read_photos(shoot / "capture")[0]
    image = specular.render(scene.model, scene.truth, photo.lens, photo.world_from_camera)
    assert image.shape == (photo.lens.height, photo.lens.width, 3)
    assert image[0, 0].max() == 0 < image[photo.lens.height // 2, photo.lens.width // 2].min()


def test_a_refinement_reports_its_iterations_and_outlives_what_it_was_made_from(scene, shoot):
    views = specular.place_views(specular.read_photos(shoot / "capture"))
    model = specular.Model(views, scene.model.environment, scene.model.radiometry)
    shares = []
    refinement = specular.refine(model, scene.hull, on_iteration=lambda _, share: shares.append(share), **FEW_STEPS)
    assert shares == pytest.approx([0.3, 0.65, 0.825, 1])
    del views, model
    gc.collect()
    assert refinement.model.views.names == scene.views.names
    assert specular.check_agreement(refinement) is None
    with pytest.raises(vrecon.Error, match="do not match the panorama"):
        specular.check_agreement(refinement, min_agreement=1)
    with pytest.raises(ZeroDivisionError):
        specular.refine(scene.model, scene.hull, on_iteration=lambda *_: 1 / 0)


def test_the_settings_of_a_job_take_effect_and_are_recorded(shoot, tmp_path):
    settings = {"hull.min_edge_length": 6, "views.refine_poses": True}
    result = specular.reconstruct_folder(shoot / "capture", tmp_path / "a.ply", method="hull", settings=settings)
    assert len(result.mesh.vertices) == pytest.approx(len(read_ply(shoot / "hull.ply")[0]) / 4, rel=0.1)
    assert json.loads((tmp_path / "a.report.json").read_text())["options"]["settings"] == {"hull.min_edge_length": 6}


def test_a_far_origin_is_written_in_doubles(scene, tmp_path):
    mesh = scene.hull.mesh
    specular.write_ply(tmp_path / "far.ply", mesh, [6e9, 0, 0])
    assert points_of(read_ply(tmp_path / "far.ply")[0]) - [6e9, 0, 0] == pytest.approx(mesh.vertices, abs=1e-5)


def refine_with(scene, vertices=None, faces=None, edge_length=3):
    mesh = scene.hull.mesh
    mesh = vrecon.Mesh(
        vertices(mesh.vertices) if vertices else mesh.vertices, faces(mesh.faces) if faces else mesh.faces
    )
    return specular.refine(scene.model, specular.Hull(mesh, edge_length))


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda s: specular.place_views([]), "0 photos"),
        (lambda s: specular.carve_hull(s.views, vertex_budget=0), "vertex_budget is 0"),
        (lambda s: specular.carve_hull(s.views, vertex_budget=999.5), "whole number"),
        (lambda s: specular.fine_hull(s.views, specular.Hull(s.truth, np.nan)), "edge_length is nan"),
        (lambda s: specular.find_table(s.views, s.views.to_world(s.truth)), "not in the scene's coordinates"),
        (lambda s: specular.estimate_environment(s.views, s.truth, None, np.ones((8, 8, 3))), "twice as wide"),
        (lambda s: specular.estimate_environment(s.views, s.truth, None, np.ones((8, 16))), r"shape \(8, 16\)"),
        (lambda s: specular.NormalDistribution(s.model, s.hull.mesh).at([0, 0]), r"shape \(2,\)"),
        (lambda s: specular.NormalDistribution(s.model, s.hull.mesh).at([0, 0, np.nan]), "far from the mesh"),
        (lambda s: refine_with(s, faces=lambda faces: faces[1:]), "open"),
        (lambda s: refine_with(s, faces=lambda faces: faces[:, ::-1]), "inside out"),
        (lambda s: refine_with(s, vertices=lambda points: np.vstack([points, [0, 0, 0]])), "unused"),
        (lambda s: refine_with(s, vertices=lambda points: 100 * points), "not in the scene's coordinates"),
        (lambda s: refine_with(s, edge_length=0), "edge_length is 0"),
        (lambda s: specular.refine(s.model, s.hull, method="hull"), "refines nothing"),
        (lambda s: specular.reconstruct([], settings={"hull.budget": 1}), "hull.vertex_budget"),
    ],
)
def test_bad_arguments_are_refused(scene, call, words):
    with pytest.raises(vrecon.Error, match=words):
        call(scene)


def test_the_radiometry_of_other_views_is_refused(scene, shoot):
    views = specular.place_views(specular.read_photos(shoot / "capture")[:12])
    with pytest.raises(vrecon.Error, match="of 16 views; expected 12"):
        specular.Model(views, scene.model.environment, scene.model.radiometry)
    with pytest.raises(vrecon.Error, match="16 exposures for 12 views"):
        specular.fit_radiometry(views, scene.truth, scene.model.environment, scene.model.radiometry.response)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda s: specular.carve_hull(s.views, budget=1), "no option 'budget'.*vertex_budget"),
        (lambda s: specular.carve_hull(s.views, vertex_budget="many"), "vertex_budget cannot be 'many'"),
        (lambda s: specular.reconstruct([], method=3), "method cannot be 3"),
        (lambda s: specular.reconstruct([], settings=[1]), r"settings cannot be \[1\]"),
        (lambda s: specular.refine(None, s.hull), "incompatible"),
    ],
)
def test_unknown_keywords_and_wrong_types_are_type_errors(scene, call, words):
    with pytest.raises(TypeError, match=words):
        call(scene)
