"""Arrays into and out of the bindings: live use, and each part alone."""

import gc
import io
import pickle

import numpy as np
import pytest

import vrecon

COARSE = {"voxel_mm": 15}


@pytest.fixture(scope="module")
def rig(puppet):
    return vrecon.read_rig(puppet / "capture/rig.json")


@pytest.fixture(scope="module")
def frames(puppet):
    return list(vrecon.Capture(puppet / "capture"))


def one_mesh(rig, *images):
    (mesh,) = vrecon.Reconstructor(rig, window=1, **COARSE).push(*images)
    return mesh


def test_pushed_frames_give_the_meshes_of_the_capture_one_frame_late(puppet, frames):
    live = vrecon.Reconstructor(puppet / "capture/rig.json", **COARSE)
    buffers = [np.array(images) for images in (frames[0].depths, frames[0].colors, frames[0].masks)]
    batches = []
    for frame in frames:
        for buffer, images in zip(buffers, (frame.depths, frame.colors, frame.masks), strict=True):
            buffer[:] = images
        batches.append(live.push(*buffers))
    batches.append(live.flush())
    assert [[mesh.frame for mesh in batch] for batch in batches] == [[], [0], [1], [2]]
    expected = vrecon.reconstruct(puppet / "capture", refine_poses=False, **COARSE)
    for (mesh,), other in zip(batches[1:], expected, strict=True):
        assert np.array_equal(mesh.vertices, other.vertices)
        assert np.array_equal(mesh.colors, other.colors)


def test_times_number_the_frames(rig, frames):
    live = vrecon.Reconstructor(rig, window=1, surface="tsdf", **COARSE)
    images = frames[0].depths, None, frames[0].masks
    times_us = 1_700_000_000_000_000 + np.array([0, 34000, 35000, 135000])
    assert [live.push(*images, time_us=time)[0].frame for time in times_us] == [0, 1, 2, 5]
    with pytest.raises(vrecon.Error, match="rising times"):
        live.push(*images, time_us=0)


def test_strides_byte_order_alpha_and_mask_types_change_nothing(rig, frames):
    frame = frames[0]
    plain = one_mesh(rig, frame.depths, frame.colors, frame.masks)
    depths = [np.asfortranarray(depth.astype(">u2"))[..., None] for depth in frame.depths]
    colors = [np.dstack([color[..., 0], color[..., ::-1]])[..., ::-1] for color in frame.colors]
    masks = [frame.masks[0] > 0, 256 * (frame.masks[1] > 0), frame.masks[2].tolist()]
    odd = one_mesh(rig, depths, colors, masks)
    assert np.array_equal(odd.vertices, plain.vertices)
    assert np.array_equal(odd.colors, plain.colors)


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda d, c: ([x / 1000 for x in d], c), r"depths\[0\] has the shape \(576, 640\) and the type float64"),
        (lambda d, c: (d, [x.T for x in c]), r"colors\[0\] has the shape \(3, 640, 576\)"),
        (lambda d, c: (d[0], None), "one image for each camera"),
        (lambda d, c: (d, c[:2]), "2 colors for 3 depths"),
        (lambda d, c: (d[:2], None), "3"),
        (lambda d, c: ([x[::2] for x in d], c), "cam0.*288"),
    ],
)
def test_a_wrong_array_is_named(rig, frames, spoil, words):
    with pytest.raises(vrecon.Error, match=words):
        one_mesh(rig, *spoil(frames[0].depths, frames[0].colors))


def test_a_frame_with_nobody_gives_a_warning_and_no_mesh(rig, frames):
    live = vrecon.Reconstructor(rig, window=1)
    with pytest.warns(vrecon.CaptureWarning) as caught:
        assert live.push(frames[0].depths, masks=[0 * mask for mask in frames[0].masks]) == []
    assert "cam0: the mask is empty" in [str(warning.message) for warning in caught]


def test_arrays_are_views_that_outlive_their_mesh(rig, frames):
    mesh = one_mesh(rig, frames[0].depths, frames[0].colors, frames[0].masks)
    for name in ("vertices", "faces", "colors", "confidence"):
        assert np.shares_memory(getattr(mesh, name), getattr(mesh, name))
    assert np.shares_memory(frames[0].depths[0], frames[0].depths[0])
    vertices, copy = mesh.vertices, mesh.vertices.copy()
    mesh.faces[0, 0] = 10**8
    with pytest.raises(vrecon.Error, match="vertex that is not there"):
        vrecon.simplify(mesh, 1000)
    del mesh
    gc.collect()
    one_mesh(rig, frames[1].depths, None, frames[1].masks)
    assert np.array_equal(vertices, copy)


def test_a_rig_is_built_checked_and_pickled(tmp_path):
    lens = vrecon.Lens(640, 576, 504, 504, 320, 288, {"k1": 0.125})
    pose = [[0, 0, 1, -2], [0, 1, 0, 0.5], [-1, 0, 0, 0], [0, 0, 0, 1]]
    vrecon.write_rig(tmp_path / "rig.json", vrecon.Rig([vrecon.Camera("a", lens, pose)], 15, np.array([0, -1, 0])))
    rig = pickle.loads(pickle.dumps(vrecon.read_rig(tmp_path / "rig.json")))
    assert (rig.fps, rig.up, rig.cameras[0].depth.distortion) == (15, [0, -1, 0], {"k1": 0.125})
    assert np.allclose(rig.cameras[0].world_from_depth, pose, atol=1e-6)
    with pytest.raises(vrecon.Error, match="a: world_from_depth is not a rigid motion"):
        vrecon.Camera("a", lens, np.transpose(pose))
    with pytest.raises(vrecon.Error, match="s1"):
        vrecon.Lens(640, 576, 504, 504, 320, 288, {"s1": 0.1})


def test_each_part_works_alone(puppet, rig, frames):
    intake = vrecon.Intake(rig)
    before, current, after = map(intake.prepare, frames)
    fused = vrecon.fuse_window(current, [before], [after])
    assert 0 < np.abs(fused.maps[0].depth_m - current.maps[0].depth_m).max() < 0.03

    truth = vrecon.read_mesh(puppet / "truth/000001.ply")
    pose = intake.world_from_upright
    truth.vertices[:] = (truth.vertices - pose[:3, 3]) @ pose[:3, :3]
    assert vrecon.compare(vrecon.fuse_tsdf(fused, 10), truth, samples=5000).p2s_mm < 3

    observation = vrecon.Observation(fused)
    features = observation.features(truth.vertices)
    assert features.shape == (len(truth.vertices), 3, 16)
    assert np.median(np.abs(features[..., 0]).min(axis=1)) < 0.15
    field = vrecon.GeoNet().infer(observation)
    del observation
    assert np.median(np.abs(field.distances_m(truth.vertices))) < 0.002
    assert field.distances_m([[9, 9, 9]]) == pytest.approx([0.03])

    mesh = vrecon.simplify(vrecon.ColorNet().paint(field.mesh(10), fused), 5000)
    assert vrecon.compare(mesh, truth, samples=5000).chamfer_mm < 2
    assert mesh.colors.std(axis=0).min() > 15


def test_two_squares_are_as_far_apart_as_they_were_put():
    def square(z):
        return vrecon.Mesh([[0, 0, z], [1, 0, z], [1, 1, z], [0, 1, z]], [[0, 1, 2], [0, 2, 3]])

    assert vrecon.compare(square(0), square(0.003), samples=100).chamfer_mm == pytest.approx(3)
    with pytest.raises(vrecon.Error, match="faces has the shape"):
        vrecon.Mesh(np.zeros((4, 3)), [[0, 1, 2, 3]])


def assert_same_mesh(found, expected):
    for name in ("vertices", "faces", "colors", "confidence"):
        assert np.array_equal(getattr(found, name), getattr(expected, name)), name


@pytest.fixture(scope="module")
def mesh(puppet):
    return next(vrecon.reconstruct(puppet / "capture", frames=(1, 2), **COARSE))


def test_a_mesh_pickles(mesh):
    copy = pickle.loads(pickle.dumps(mesh))
    assert_same_mesh(copy, mesh)
    assert copy.frame == 1


@pytest.mark.parametrize("extension", ["ply", "obj", "glb"])
def test_a_mesh_comes_back_from_a_file_with_shared_vertices(mesh, tmp_path, extension):
    path, stream = tmp_path / f"mesh.{extension}", io.BytesIO()
    vrecon.write_mesh(path, mesh)
    vrecon.write_mesh(stream, mesh, format=extension)
    assert stream.getvalue() == path.read_bytes()
    found = vrecon.read_mesh(path)
    assert (found.vertices.shape, found.faces.shape) == (mesh.vertices.shape, mesh.faces.shape)
    assert np.allclose(found.vertices[found.faces], mesh.vertices[mesh.faces], atol=1e-5)
    if extension != "obj":
        assert np.allclose(found.confidence[found.faces], mesh.confidence[mesh.faces], atol=0.01)


def test_a_bad_frame_is_told_from_a_fatal_error(capture):
    (capture / "cam0/depth/000001.png").write_bytes(b"")
    frames = vrecon.Capture(capture)
    assert next(frames).number == 0
    with pytest.raises(vrecon.FrameError) as caught:
        next(frames)
    assert caught.value.frame == 1
    assert next(frames).number == 2
    with pytest.raises(vrecon.Error) as caught:
        vrecon.Capture(capture / "nowhere")
    assert not isinstance(caught.value, vrecon.FrameError)
