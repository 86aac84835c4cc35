"""Takes of meshes that vrecon did not make."""

import numpy as np
import pytest
from ball_takes import hear_beep, write_beep

import vrecon

SMALL = {"faces": 600, "texture_px": 256}
RED, BLUE = (200, 30, 30), (30, 30, 200)


def box(shift_m=0.0):
    """Twelve triangles, as a modelling program would give them."""
    corners = np.array([[x, y, z] for x in (-1, 1) for y in (-1, 1) for z in (-1, 1)]) * 0.15 + [shift_m, 0, 0]
    quads = np.array([[0, 1, 3, 2], [4, 6, 7, 5], [0, 4, 5, 1], [2, 3, 7, 6], [0, 2, 6, 4], [1, 5, 7, 3]])
    return vrecon.Mesh(corners, np.concatenate([quads[:, :3], quads[:, [0, 2, 3]]]))


def ball(shift_m=0.0):
    field = vrecon.Field(lambda p: np.linalg.norm(p - [shift_m, 0, 0], axis=1) - 0.15, (-1, -0.2, -0.2, 1, 0.2, 0.2))
    return field.mesh(12)


def with_colors(mesh):
    return mesh.replace(colors=np.where(mesh.vertices[:, 1:2] > 0, RED, BLUE).astype("u1"))


def with_texture(mesh):
    image = np.repeat(np.array([RED, BLUE], "u1"), 32, axis=0)[:, None].repeat(64, axis=1)
    heights = 0.5 - 3 * mesh.vertices[:, 1]
    return mesh.replace(texture=image, uvs=np.column_stack([np.full_like(heights, 0.5), heights]))


def as_soup(mesh):
    """Each face has vertices of its own, as in an STL file."""
    corners = mesh.faces.ravel()
    return vrecon.Mesh(mesh.vertices[corners], np.arange(len(corners)).reshape(-1, 3), mesh.colors[corners])


def face_colors(mesh):
    texels = (mesh.uvs[mesh.uv_faces].mean(axis=1) * mesh.texture.shape[1::-1]).astype(int)
    return mesh.texture[texels[:, 1], texels[:, 0]].astype(float)


@pytest.mark.parametrize(
    "make",
    [
        lambda shift: with_colors(ball(shift)),
        lambda shift: with_texture(ball(shift)),
        lambda shift: with_texture(box(shift)),
        lambda shift: as_soup(with_colors(ball(shift))),
    ],
    ids=["colours", "texture", "twelve faces", "soup"],
)
def test_shape_and_colour_come_back(make, tmp_path):
    meshes = [make(0.01 * number) for number in range(5)]
    with vrecon.TakeWriter(tmp_path / "take.mp4", fps=25, **SMALL) as writer:
        for mesh in meshes:
            writer.add(mesh)
    take = vrecon.Take(tmp_path / "take.mp4")
    assert take.fps == 25
    for found, given in zip(take, meshes, strict=True):
        assert vrecon.compare(found, given, samples=2000).chamfer_mm < 2
        heights = found.vertices[found.faces][..., 1].mean(axis=1)
        assert np.abs(face_colors(found)[heights > 0.03].mean(axis=0) - RED).max() < 10
        assert np.abs(face_colors(found)[heights < -0.03].mean(axis=0) - BLUE).max() < 10


def test_an_open_mesh_without_colour_is_grey_and_none_is_nobody(tmp_path):
    whole = ball()
    half = whole.replace(faces=whole.faces[whole.vertices[whole.faces][..., 1].min(axis=1) > 0])
    with vrecon.TakeWriter(tmp_path / "take.mp4", **SMALL) as writer:
        for mesh in (half, None, half):
            writer.add(mesh)
    first, last = vrecon.Take(tmp_path / "take.mp4")
    assert (first.frame, last.frame) == (0, 2)
    assert vrecon.compare(last, half, samples=2000).chamfer_mm < 2
    assert np.ptp(face_colors(last)) < 10


@pytest.mark.parametrize("extension", ["ply", "obj", "glb"])
def test_a_texture_survives_a_file(extension, tmp_path):
    vrecon.write_mesh(tmp_path / f"ball.{extension}", with_texture(ball()))
    read = vrecon.read_mesh(tmp_path / f"ball.{extension}")
    heights = read.vertices[read.faces][..., 1].mean(axis=1)
    assert np.abs(face_colors(read)[heights > 0.05] - RED).max() < 10
    assert np.abs(face_colors(read)[heights < -0.05] - BLUE).max() < 10


def test_the_sound_is_in_place_after_many_segments(tmp_path):
    mesh, sound = with_colors(ball()), write_beep(tmp_path / "beep.wav", 11, at_s=10)
    with vrecon.TakeWriter(tmp_path / "take.mp4", fps=10, audio=sound, audio_offset_ms=200, **SMALL) as writer:
        for _ in range(110):
            writer.add(mesh)
    assert len(vrecon.Take(tmp_path / "take.mp4").numbers) == 110
    assert hear_beep(tmp_path / "take.mp4")[0] == pytest.approx(10.2, abs=0.003)


def test_nothing_is_lost_to_an_exception_or_to_another_file(tmp_path):
    path = tmp_path / "take.mp4"

    def interrupt_after(count):
        with vrecon.TakeWriter(path, **SMALL) as writer:
            for _ in range(count):
                writer.add(ball())
            raise KeyboardInterrupt

    for count in (2, 3):
        with pytest.raises(KeyboardInterrupt):
            interrupt_after(count)
        assert len(vrecon.Take(path).numbers) == 2
    assert [file.name for file in tmp_path.iterdir()] == ["take.mp4"]

    path.write_bytes(b"a holiday film")
    with pytest.raises(vrecon.Error, match=r"take\.mp4"):
        vrecon.TakeWriter(path)
    assert path.read_bytes() == b"a holiday film"


def test_a_mesh_in_millimetres_is_refused_and_the_take_goes_on(tmp_path):
    with vrecon.TakeWriter(tmp_path / "take.mp4", **SMALL) as writer:
        with pytest.raises(vrecon.Error, match="metres"):
            writer.add(box().replace(vertices=1000 * box().vertices))
        writer.add(box())
    assert list(vrecon.Take(tmp_path / "take.mp4").numbers) == [0]
    with pytest.raises(vrecon.Error, match="finished"):
        writer.add(box())


def test_a_tracker_keeps_the_faces_while_the_shape_fits():
    tracker = vrecon.TakeTracker(**SMALL)
    assert tracker.add(with_colors(ball()))
    keyframe = tracker.mesh
    assert not tracker.add(with_colors(ball(0.02)))
    assert np.array_equal(tracker.mesh.faces, keyframe.faces)
    assert (tracker.mesh.vertices - keyframe.vertices).mean(axis=0) == pytest.approx([0.02, 0, 0], abs=0.003)
