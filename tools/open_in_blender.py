# made by vrecon
"""Imports the take that lies beside this file into Blender, with its textures, its frame rate and its sound.

Run `blender --python open_in_blender.py`, or open this file in Blender's text editor and run it there.
"""

import json
from pathlib import Path
from typing import Any

import bpy

# vrecon fills this in. "first" and "last" are the frames that the take has in Blender.
TAKE = json.loads("""TAKE_AS_JSON""")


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


def main() -> None:
    folder, scene = own_folder(), bpy.context.scene
    # A GLB's times are in seconds, so the rate has to be set before it is imported.
    scene.render.fps = max(1, round(TAKE["fps"]))
    scene.render.fps_base = scene.render.fps / TAKE["fps"]
    materials, objects = set(bpy.data.materials), set(bpy.data.objects)
    if TAKE["file"].endswith(".glb"):
        bpy.ops.import_scene.gltf(filepath=str(folder / TAKE["file"]))
    else:
        bpy.ops.wm.usd_import(
            filepath=str(folder / TAKE["file"]), set_frame_range=False, import_textures_mode="IMPORT_NONE"
        )
        play_textures(set(bpy.data.materials) - materials)
        hide_in_gaps(set(bpy.data.objects) - objects)
    if TAKE["sound"]:
        editor = scene.sequence_editor_create()
        strips = editor.strips if hasattr(editor, "strips") else editor.sequences  # Blender 4.4 renamed them.
        strips.new_sound("Take", str(folder / TAKE["sound"]), channel=1, frame_start=TAKE["first"])
        scene.sync_mode = "AUDIO_SYNC"
    scene.frame_start, scene.frame_end = TAKE["first"], TAKE["last"]
    scene.frame_set(TAKE["first"])


if __name__ == "__main__":
    main()
