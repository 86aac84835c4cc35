"""Writes RealSense .db3 files with the maker's own recorder, for the benchmark and the tests."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyrealsense2 as rs
from numpy.typing import NDArray

COLOR_DELAY_MS = 3


@dataclass
class Stream:
    lens: dict[str, float]
    """This has the width, height, fx, fy, cx and cy, as in a rig file."""
    pixel_format: str
    pixel_bytes: int


@dataclass
class Device:
    serial: str
    depth: Stream
    color: Stream
    depth_unit_m: float
    color_from_depth: Sequence[Sequence[float]]


@dataclass
class Frame:
    number: int
    time_ms: float
    depth: NDArray[np.uint16]
    color: NDArray[np.uint8]


def add_stream(sensor: rs.software_sensor, kind: rs.stream, uid: int, given: Stream) -> rs.stream_profile:
    lens = rs.intrinsics()
    lens.width, lens.height = given.lens["width"], given.lens["height"]
    lens.fx, lens.fy, lens.ppx, lens.ppy = (given.lens[key] for key in ("fx", "fy", "cx", "cy"))
    lens.model, lens.coeffs = rs.distortion.brown_conrady, [0] * 5
    stream = rs.video_stream()
    stream.type, stream.index, stream.uid, stream.fps = kind, 0, uid, 30
    stream.width, stream.height, stream.intrinsics = lens.width, lens.height, lens
    stream.fmt, stream.bpp = getattr(rs.format, given.pixel_format), given.pixel_bytes
    return sensor.add_video_stream(stream)


def send(
    sensor: rs.software_sensor,
    profile: rs.stream_profile,
    pixels: NDArray[Any],
    number: int,
    time_ms: float,
    depth_unit_m: float,
) -> None:
    frame = rs.software_video_frame()
    video = profile.as_video_stream_profile()
    frame.pixels, frame.profile = pixels, video
    frame.stride, frame.bpp = pixels.nbytes // video.height(), pixels.nbytes // (video.height() * video.width())
    frame.frame_number, frame.timestamp, frame.domain = number + 1, time_ms, rs.timestamp_domain.global_time
    frame.depth_units = depth_unit_m
    sensor.on_video_frame(frame)


def write_db3(path: Path, given: Device, frames: Iterable[Frame], compress: bool = False) -> None:
    device = rs.software_device()
    device.register_info(rs.camera_info.serial_number, given.serial)
    sensors = [device.add_sensor("Stereo Module"), device.add_sensor("RGB Camera")]
    sensors[0].add_read_only_option(rs.option.depth_units, given.depth_unit_m)
    profiles = [
        add_stream(sensors[0], rs.stream.depth, 1, given.depth),
        add_stream(sensors[1], rs.stream.color, 2, given.color),
    ]
    transform = np.array(given.color_from_depth)
    color_from_depth = rs.extrinsics()
    color_from_depth.rotation = transform[:3, :3].flatten("F").tolist()  # It is stored by columns.
    color_from_depth.translation = transform[:3, 3].tolist()
    profiles[0].register_extrinsics_to(profiles[1], color_from_depth)

    recorder = rs.recorder(str(path), device, compress)
    for sensor, profile in zip(sensors, profiles, strict=True):
        sensor.open(profile)
        sensor.start(lambda _: None)
    for frame in frames:
        send(sensors[0], profiles[0], frame.depth, frame.number, frame.time_ms, given.depth_unit_m)
        send(sensors[1], profiles[1], frame.color, frame.number, frame.time_ms + COLOR_DELAY_MS, given.depth_unit_m)
    for sensor in sensors:
        sensor.stop()
        sensor.close()
    del recorder
