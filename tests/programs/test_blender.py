"""open_in_blender.py, run by the `blender` on the path."""

import json
import shutil

import pytest
from ball_takes import film_ball, make_take, write_beep
from helpers import run

NUMBERS = [*range(3), *range(300, 303)]
INSPECT = """
import bpy, json
scene, objects = bpy.context.scene, [item for item in bpy.data.objects if item.name not in ("Cube", "Camera", "Light")]
meshes, shown = [item for item in objects if item.type == "MESH"], []
for frame in range(scene.frame_start, scene.frame_end + 1):
    scene.frame_set(frame)
    shown += [frame for item in meshes if not item.hide_render and item.matrix_world.to_scale().length > 0.5]
outputs = [node for item in meshes for node in item.active_material.node_tree.nodes if node.type == "OUTPUT_MATERIAL"]
print("FOUND", json.dumps({
    "fps": scene.render.fps / scene.render.fps_base,
    "shown": shown,
    "roots": [item.type for item in objects if item.parent is None],
    "shaders": sorted({node.inputs["Surface"].links[0].from_node.type for node in outputs}),
    "sounds": len(bpy.data.sounds),
}))
"""


@pytest.mark.skipif(not shutil.which("blender"), reason="Blender is not installed")
@pytest.mark.parametrize("fps", [29.97, 7.5])
@pytest.mark.parametrize("kind", ["glb", "usd"])
def test_blender_shows_each_frame_at_its_time_unlit_and_under_one_parent(tmp_path, out, kind, fps):
    capture, sound = film_ball(tmp_path / "capture", NUMBERS, fps=fps), write_beep(tmp_path / "beep.wav", 1, 0)
    assert make_take(capture, tmp_path / "take", "--audio", sound).returncode == 0
    assert run("vrecon-convert", tmp_path / "take", "-o", out, "--format", kind).returncode == 0
    (tmp_path / "inspect_take.py").write_text(INSPECT)
    scripts = ("--python", out / "open_in_blender.py", "--python", tmp_path / "inspect_take.py")
    result = run("blender", "--background", "--factory-startup", *scripts)
    assert "FOUND" in result.stdout, result.stderr
    found = json.loads(result.stdout.split("FOUND")[1].splitlines()[0])
    expected = {"fps": pytest.approx(fps), "shown": NUMBERS, "roots": ["EMPTY"], "shaders": ["EMISSION"], "sounds": 1}
    assert found == expected
