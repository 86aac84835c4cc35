# made by vrecon
"""Imports the take that lies beside this file into Blender, with its textures, its frame rate and its sound.

Run `blender --python open_in_blender.py`, or open this file in Blender's text editor and run it there. It needs
Blender 4.2 or later.
"""

import json
from pathlib import Path
from typing import Any

import bpy

# vrecon fills this in. "first" and "last" are the frames that the take has in Blender.
TAKE = json.loads("""TAKE_AS_JSON""")
OLDEST_BLENDER = (4, 2)


def own_folder() -> Path:
    """Blender's text editor gives a script a made-up path, but knows the file that it came from."""
    text = None if Path(__file__).is_file() else bpy.data.texts[Path(__file__).name]
    return Path(bpy.path.abspath(text.filepath) if text else __file__).resolve().parent


def play_textures(materials: set[Any]) -> None:
    """Blender keeps the first of a USD's textures throughout. This makes it the start of an image sequence."""
    for node in (node for material in materials for node in material.node_tree.nodes):
        if node.type == "TEX_IMAGE" and node.image:
            node.image.source = "SEQUENCE"
            user = node.image_user
            user.frame_start = TAKE["first"]
            user.frame_offset = TAKE["first"] - 1
            user.frame_duration = TAKE["last"] - TAKE["first"] + 1
            user.use_auto_refresh = True


def hide_in_gaps(objects: set[Any]) -> None:
    """Blender does not follow a USD's visibility over time, so the frames without a mesh get keys."""
    keys = [(TAKE["first"], False)] if TAKE["gaps"] else []
    keys += [key for begin, end in TAKE["gaps"] for key in ((begin, True), (end, False))]
    for item in objects:
        for frame, hidden in keys:
            for switch in ("hide_viewport", "hide_render"):
                setattr(item, switch, hidden)
                item.keyframe_insert(switch, frame=frame)


def make_unlit(material: Any) -> None:  # noqa: ANN401
    """The colours already hold the light that they were filmed in, so they are emitted instead of being lit again."""
    tree = material.node_tree
    shader = next(node for node in tree.nodes if node.type == "BSDF_PRINCIPLED")
    if shader.inputs["Base Color"].is_linked:
        emission = tree.nodes.new("ShaderNodeEmission")
        tree.links.new(shader.inputs["Base Color"].links[0].from_socket, emission.inputs["Color"])
        tree.links.new(emission.outputs[0], shader.outputs[0].links[0].to_socket)
        tree.nodes.remove(shader)


def give_one_parent(objects: set[Any]) -> None:
    """So the whole take can be moved, turned and scaled at once."""
    roots = [item for item in objects if item.parent is None]
    if [item.type for item in roots] == ["EMPTY"]:
        return
    parent = bpy.data.objects.new("Take", None)
    bpy.context.collection.objects.link(parent)
    for item in roots:
        item.parent = parent


def import_glb(file: Path) -> None:
    """A GLB's times are in seconds. Blender's rate is fps / fps_base, but its importer takes it for their product."""
    render = bpy.context.scene.render
    render.fps_base = TAKE["fps"] / render.fps
    bpy.ops.import_scene.gltf(filepath=str(file))


def main() -> None:
    if bpy.app.version < OLDEST_BLENDER:
        needed = ".".join(map(str, OLDEST_BLENDER))
        raise RuntimeError(f"This is Blender {bpy.app.version_string}; the take needs {needed} or later.")
    folder, scene = own_folder(), bpy.context.scene
    scene.render.fps = max(1, round(TAKE["fps"]))
    materials, objects = set(bpy.data.materials), set(bpy.data.objects)
    if TAKE["file"].endswith(".glb"):
        import_glb(folder / TAKE["file"])
    else:
        bpy.ops.wm.usd_import(
            filepath=str(folder / TAKE["file"]), set_frame_range=False, import_textures_mode="IMPORT_NONE"
        )
        play_textures(set(bpy.data.materials) - materials)
        hide_in_gaps(set(bpy.data.objects) - objects)
    scene.render.fps_base = scene.render.fps / TAKE["fps"]
    give_one_parent(set(bpy.data.objects) - objects)
    for material in set(bpy.data.materials) - materials:
        make_unlit(material)
    if TAKE["sound"]:
        editor = scene.sequence_editor_create()
        strips = editor.strips if hasattr(editor, "strips") else editor.sequences  # Blender 4.4 renamed them.
        strips.new_sound("Take", str(folder / TAKE["sound"]), channel=1, frame_start=TAKE["first"])
        scene.sync_mode = "AUDIO_SYNC"
    scene.frame_start, scene.frame_end = TAKE["first"], TAKE["last"]
    scene.frame_set(TAKE["first"])


if __name__ == "__main__":
    main()
