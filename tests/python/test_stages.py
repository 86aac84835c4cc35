"""The stages for people, called one by one, and with a field of the caller's own."""

import copy
import pickle
import shutil
import subprocess
import sys
import warnings

import numpy as np
import pytest
from helpers import ROOT, fuse, mesh_bytes, run

import vrecon

RADIUS_M = 0.1
AROUND_BALL = (-0.2, -0.2, -0.2, 0.2, 0.2, 0.2)


def ball(points):
    return np.linalg.norm(points, axis=1) - RADIUS_M


def volume_of(mesh):
    return np.linalg.det(mesh.vertices[mesh.faces].astype(float)).sum() / 6


def is_closed(mesh):
    starts, ends = mesh.faces.astype("i8").ravel(), np.roll(mesh.faces, 1, axis=1).astype("i8").ravel()
    return np.array_equal(np.sort(starts << 32 | ends), np.sort(ends << 32 | starts))


@pytest.fixture(scope="module")
def rig(puppet):
    return vrecon.read_rig(puppet / "capture/rig.json")


@pytest.fixture(scope="module")
def frames(puppet):
    return list(vrecon.Capture(puppet / "capture"))


@pytest.fixture(scope="module")
def views(rig, frames):
    return vrecon.Intake(rig).prepare(frames[1])


@pytest.fixture(scope="module")
def room(tmp_path_factory):
    folder = tmp_path_factory.mktemp("room")
    assert run("vrecon-simulate", "-o", folder, "--frames", 3, "--room").returncode == 0
    return folder / "capture"


@pytest.mark.parametrize("kind", ["masks", "a room", "a gap", "a turned world"])
def test_the_example_gives_the_bytes_of_the_program(kind, request, tmp_path):
    fixture = {"masks": "capture", "a room": "room", "a gap": "long_capture", "a turned world": "z_up"}[kind]
    capture = shutil.copytree(request.getfixturevalue(fixture), tmp_path / "capture")
    if kind == "a gap":
        for file in capture.rglob("0000*"):
            if int(file.stem) not in (0, 1, 3, 5, 6):
                file.unlink()
    assert fuse(capture, tmp_path / "program").returncode == 0
    assert run(sys.executable, ROOT / "examples/python/stages.py", capture, tmp_path / "stages").returncode == 0
    assert len(mesh_bytes(tmp_path / "stages")) >= 3
    assert mesh_bytes(tmp_path / "stages") == mesh_bytes(tmp_path / "program")


def test_the_stages_give_the_simplified_and_textured_mesh_of_a_job(rig, frames):
    options = {"window": 1, "refine_poses": False, "voxel_mm": 12, "faces": 3000, "texture_px": 256}
    (expected,) = vrecon.Reconstructor(rig, **options).push(frames[1].depths, frames[1].colors, frames[1].masks)

    views = vrecon.align_views(vrecon.Views(rig, frames[1].depths, frames[1].colors, frames[1].masks))
    field = vrecon.GeoNet().infer(vrecon.Observation(views))
    mesh = field.mesh(12, exact=False, balls=vrecon.find_lost_thin_parts(views, field))
    mesh = vrecon.smooth(vrecon.remove_specks(mesh.replace(confidence=vrecon.compute_confidence(mesh, views))))
    colors = vrecon.gather_colors(mesh, views, 12)
    mesh = vrecon.transform(mesh.replace(colors=vrecon.ColorNet().infer(colors)), views.world_from_upright)
    painter = vrecon.Painter(mesh, colors, moved_by=views.world_from_upright)
    fewer = vrecon.simplify(mesh, 3000, vrecon.head_weights(mesh))
    found = vrecon.bake_texture(fewer, painter, 256, vrecon.head_weights(fewer))
    for name in ("vertices", "faces", "colors", "confidence", "texture", "uvs", "uv_faces"):
        assert np.array_equal(getattr(found, name), getattr(expected, name)), name


def test_subjects_are_found_in_the_images_own_pixels(room):
    capture = vrecon.Capture(room)
    frame = capture.read(1)
    masks = vrecon.SubjectFinder(capture.rig, capture).find(frame)
    for mask, depth in zip(masks, frame.depths, strict=True):
        assert mask.shape == depth.shape
        on_subject = depth[(mask > 0) & (depth > 0)]
        assert 0.03 < len(on_subject) / depth.size < 0.3
        assert np.ptp(np.percentile(on_subject, [1, 99])) < 1000  # No wall.
    assert next(capture).number == 0


def test_the_motion_leads_to_the_next_frames_surface(puppet, rig, frames):
    before, current, after = map(vrecon.Intake(rig).prepare, frames)
    fused = vrecon.fuse_window(current, [before], [after])
    assert current.motion is None
    assert fused.tracked_share > 0.8
    motion = fused.motion[0]
    moving = (motion.forward_trust > 0.5) & (np.linalg.norm(motion.forward_m, axis=1) > 0.008)
    assert moving.sum() > 100
    solid = vrecon.GeoNet().infer(vrecon.Observation(after))
    points = motion.points_m[moving]
    left, moved = (np.abs(solid.distances_m(points + step)).mean() for step in (0, motion.forward_m[moving]))
    assert moved < min(0.003, left / 2)


def test_any_function_is_meshed():
    mesh = vrecon.Field(ball, AROUND_BALL).mesh(voxel_mm=5)
    assert np.abs(ball(mesh.vertices)).max() < 1e-4
    assert is_closed(mesh)
    assert volume_of(mesh) == pytest.approx(4 / 3 * np.pi * RADIUS_M**3, rel=0.01)


def test_a_function_is_asked_only_where_the_cameras_leave_space_open(views):
    observation = vrecon.Observation(views)
    asked = []
    mesh = vrecon.Field(lambda points: asked.append(points) or np.full(len(points), -1.0), observation).mesh(12)
    person = vrecon.GeoNet().infer(observation).mesh(12)
    assert is_closed(mesh)
    assert volume_of(person) < volume_of(mesh) < 5 * volume_of(person)
    points = np.concatenate(asked)
    assert np.all((points > mesh.vertices.min(axis=0) - 0.03) & (points < mesh.vertices.max(axis=0) + 0.03))


@pytest.mark.parametrize(
    ("function", "error", "words"),
    [
        (lambda points: points, vrecon.Error, "a distance for each point"),
        (lambda points: ball(points) < 0, vrecon.Error, "floats"),
        (lambda points: ball(points) * np.nan, vrecon.Error, "NaN|not a number"),
        (lambda points: ball(points) + 1, vrecon.FrameError, "no surface"),
        (lambda _: 1 / 0, ZeroDivisionError, "zero"),
    ],
)
def test_a_faulty_function_is_named(function, error, words):
    with pytest.raises(error, match=words):
        vrecon.Field(function, AROUND_BALL).mesh(10)


@pytest.mark.parametrize("frames_at_once", [1, 3])
def test_a_job_takes_a_field_of_ones_own(puppet, frames_at_once):
    geonet = vrecon.GeoNet()

    def thicker(observation):
        inner = geonet.infer(observation)
        return vrecon.Field(lambda points: inner.distances_m(points) - 0.004, observation)

    plain = list(vrecon.reconstruct(puppet / "capture", voxel_mm=12))
    own = list(vrecon.reconstruct(puppet / "capture", voxel_mm=12, field=thicker, frames_at_once=frames_at_once))
    for mesh, thin in zip(own, plain, strict=True):
        assert vrecon.compare(mesh, thin, samples=5000).p2s_mm == pytest.approx(4, abs=0.7)
        assert is_closed(mesh)
        assert mesh.colors is not None


def test_a_fields_exception_reaches_the_caller_who_may_go_on(rig, frames):
    fields = iter([None, vrecon.GeoNet().infer])
    live = vrecon.Reconstructor(rig, window=1, voxel_mm=15, field=lambda observation: next(fields)(observation))
    with pytest.raises(TypeError, match="not callable"):
        live.push(frames[0].depths, masks=frames[0].masks)
    assert [mesh.frame for mesh in live.push(frames[1].depths, masks=frames[1].masks)] == [1]


def test_python_exits_cleanly_while_a_field_is_being_called(long_capture):
    script = f"""
import vrecon
geonet = vrecon.GeoNet()
field = lambda seen: vrecon.Field(geonet.infer(seen).distances_m, seen)
meshes = vrecon.reconstruct({str(long_capture)!r}, voxel_mm=15, field=field, frames_at_once=3)
next(meshes)
"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=120, check=False)
    assert (result.returncode, result.stderr) == (0, b"")


def test_settings_reach_their_stage_and_wrong_ones_are_named(puppet, views):
    mesh = vrecon.fuse_tsdf(views, 15)
    assert np.array_equal(vrecon.smooth(mesh, smoothing_passes=0).vertices, mesh.vertices)
    with pytest.raises(TypeError, match=r"no option 'passes'.*smoothing_passes"):
        vrecon.smooth(mesh, passes=3)
    with pytest.raises(vrecon.Error, match="smoothing_passes"):
        vrecon.smooth(mesh, smoothing_passes=-1)
    job = {"capture": puppet / "capture", "voxel_mm": 15}
    assert next(vrecon.reconstruct(**job, settings={"confidence.rise_per_m": 50})).confidence.max() == pytest.approx(
        0.8, abs=0.01
    )
    with pytest.raises(vrecon.Error, match=r"cleanup\.smoothing_passes"):
        vrecon.reconstruct(**job, settings={"cleanup.passes": 1})


def test_the_typed_keywords_are_those_of_the_tables():
    for name, keywords in vrecon._core._option_names.items():
        assert set(getattr(vrecon, name).__optional_keys__) - {"field", "threads"} == set(keywords), name


def test_a_warning_has_a_code_and_a_camera_which_survive_pickling(rig, frames):
    depths = [None, *frames[0].depths[1:]]
    with warnings.catch_warnings(record=True, action="always") as caught:
        (mesh,) = vrecon.Reconstructor(rig, window=1, voxel_mm=15).push(depths, masks=frames[0].masks)
    issued = caught[0].message
    restored = pickle.loads(pickle.dumps(mesh))
    for warning in (issued, pickle.loads(pickle.dumps(issued)), restored.warnings[0], copy.copy(mesh.warnings[0])):
        assert (warning.code, warning.camera) == ("missing_view", rig.cameras[0].name)
        assert "no depth image" in str(warning)
    assert restored.times == mesh.times
    assert sum(mesh.times.values()) > 0
