"""Further cases in the form of `field/cases.json`: real people and things in other real scenes.

Smoke, fire, water, the moth and the sun are drawn. To write all cases, or the named ones:

    python tests/composites.py DATA FOLDER [NAME...]
"""

import json
import sys
from pathlib import Path
from typing import NamedTuple

import av
import compositing as fx
import numpy as np
from videos import write_video

ENCODING = {"crf": "23", "preset": "veryfast", "g": "20"}


class Scene(NamedTuple):
    learn: list  # (path, start, end) of each clip
    scan: tuple
    other_events: int  # 1 where its own passers-by do things that the short learning did not show
    rate: int = 10


def split(path, start, middle, end, other_events, rate=10):
    return Scene([(path, start, middle)], (path, middle, end), other_events, rate)


AVENUE = Scene(
    [("avenue-part/training_videos/11.mp4", 0, 31), ("avenue-part/training_videos/16.avi", 0, 29)],
    ("avenue-part/training_videos/10.mp4", 0, 40),
    1,
)
CAMPUS = split("field/campus.avi", 0, 24, 50, 1)
CAMPUS_LAWN = split("field/campus.avi", 0, 45, 72, 3)
CLOUDS = split("field/clouds.mp4", 0, 42, 72, 0)
GARDEN = split("field/garden/walkers.mp4", 0, 24, 47, 1, rate=6)
MALL = split("field/mall.mp4", 0, 60, 100, 1, rate=2)
MOTORWAY = split("ordinary/motorway-720p.mp4", 0, 11, 23, 1)
PED2_CYCLIST = Scene(
    [(f"ped2/train/Train{number:03}.mp4", 0, 15) for number in (1, 5, 9, 13)],
    ("ped2/test/Test001.mp4", 0, 18),
    0,
)
PLATFORM = split("field/platform.mp4", 0, 38, 65, 1)
OFFICE = split("field/office.mp4", 0, 5, 17, 0)
ROOM = split("ordinary/room.mp4", 0, 60, 100, 1)
SHAKING = split("ordinary/shaking-camera.mp4", 0, 26, 51, 1)
TREES = split("ordinary/waving-trees.mp4", 0, 28, 58, 0, rate=4)
LEFT, REMOVED, CHANGED = ({"kind": k} for k in ("left-object", "removed-object", "scene-change"))


class Composite(NamedTuple):
    scene: Scene
    effects: list
    incidents: list
    while_learning: tuple = ()
    damaged_at: float | None = None


def incident(what, start, end, area, **expected):
    return {"what": what, "start": start, "end": end, "area": area, **expected}


def all_at_once(cast, scene, stature, put_in, tinted, taken_out, waits_at=None):
    """A box comes, a patch turns red, a suitcase goes, and a woman waits for the whole clip."""
    end, height = scene.scan[2] - scene.scan[1], 0.42 * stature

    def around(foot, height):
        return [foot[0] - 0.4 * height, foot[1] - height, foot[0] + 0.4 * height, foot[1]]

    effects = [
        fx.thing(cast.box, put_in, height, start=2, light=0.8),
        fx.tint(around(tinted, height), (150, 50, 50), start=2),
        fx.thing(cast.suitcase, taken_out, 1.3 * height, end=2),
    ]
    incidents = [
        incident("a box", 2, end, around(put_in, height), **LEFT),
        incident("a red patch", 2, end, around(tinted, height), **LEFT),
        incident("a suitcase goes", 2, end, around(taken_out, 1.3 * height), **REMOVED),
    ]
    if waits_at:
        effects.append(fx.visitor(cast, waits_at, stature, 1, end, waiting=cast.reading))
        incidents.append(incident("a woman", 1, end, around(waits_at, stature), label="person"))
    return Composite(scene, effects, incidents, (fx.thing(cast.suitcase, taken_out, 1.3 * height),))


def in_each_scene(cast):
    """The same things in other scenes, each in a place that is mostly in sight."""

    def ucsd(name, last, seconds):
        learn = [(f"{name}/train/Train{number:03}.mp4", 0, seconds) for number in (3, 6, 11)]
        return Scene(learn, (f"{name}/train/Train{last:03}.mp4", 0, seconds), 1)

    scenes = {
        "campus": (CAMPUS, 0.17, (0.3, 0.72), (0.88, 0.75), (0.1, 0.6), (0.72, 0.5)),
        "garden": (GARDEN, 0.2, (0.2, 0.85), (0.45, 0.92), (0.65, 0.8), (0.85, 0.95)),
        "platform": (PLATFORM, 0.25, (0.36, 0.8), (0.55, 0.6), (0.38, 0.5), (0.72, 0.84)),
        "room": (ROOM, 0.45, (0.1, 0.95), (0.3, 0.45), (0.3, 0.8), (0.9, 0.8)),
        "ped2": (ucsd("ped2", 14, 15), 0.17, (0.3, 0.92), (0.6, 0.42), (0.7, 0.9)),
        "mall": (MALL, 0.22, (0.08, 0.55), (0.5, 0.9), (0.9, 0.6), (0.75, 0.95)),
        "clouds": (CLOUDS, 0.18, (0.12, 0.9), (0.35, 0.9), (0.75, 0.9), (0.9, 0.8)),
        "avenue": (AVENUE, 0.36, (0.15, 0.95), (0.4, 0.9), (0.62, 0.93), (0.88, 0.85)),
        "trees": (TREES, 0.36, (0.15, 0.9), (0.5, 0.5), (0.15, 0.4), (0.8, 0.95)),
        "shaking": (SHAKING, 0.28, (0.1, 0.9), (0.82, 0.2), (0.25, 0.95)),
        "ped1": (ucsd("ped1", 20, 20), 0.2, (0.85, 0.75), (0.1, 0.5), (0.15, 0.92)),
        "office": (OFFICE, 0.4, (0.25, 0.8), (0.52, 0.4), (0.5, 0.85)),
    }
    return {f"four-{name}": all_at_once(cast, *each) for name, each in scenes.items()}


def composites(cast):
    lying = np.ascontiguousarray(np.rot90(cast.standing[0])[::-1])
    colour_area = [0.3, 0.74, 0.37, 0.83]
    return {
        "bag-left": Composite(
            CAMPUS,
            [fx.visitor(cast, (0.76, 0.66), 0.16, 3, 2, leaves=cast.suitcase)],
            [incident("a man leaves a suitcase", 5, 26, [0.73, 0.55, 0.85, 0.7], **LEFT)],
        ),
        "bag-damaged-packet": Composite(
            AVENUE,
            [fx.visitor(cast, (0.56, 0.72), 0.33, 4, 2, leaves=cast.suitcase)],
            [incident("a suitcase, across damage", 6, 40, [0.54, 0.55, 0.67, 0.76], **LEFT)],
            damaged_at=11,
        ),
        "box-put-in": Composite(
            PLATFORM,
            [fx.thing(cast.box, (0.36, 0.76), 0.1, start=3, light=0.8)],
            [incident("a box appears", 3, 27, [0.29, 0.62, 0.43, 0.8], **LEFT)],
        ),
        "box-colour-only": Composite(
            CAMPUS,
            [fx.tint(colour_area, (150, 50, 50), start=3)],
            [incident("a red box as bright as the lawn", 3, 26, colour_area, **LEFT)],
        ),
        "box-taken-out": Composite(
            ROOM,
            [fx.thing(cast.box, (0.13, 0.8), 0.22, end=8, light=0.8)],
            [incident("a box goes", 8, 40, [0.04, 0.55, 0.22, 0.83], **REMOVED)],
            while_learning=(fx.thing(cast.box, (0.13, 0.8), 0.22, light=0.8),),
        ),
        "loitering": Composite(
            AVENUE,
            [fx.visitor(cast, (0.44, 0.7), 0.32, 5, 30)],
            [
                incident(
                    "a man stands where others pass",
                    *(5, 35, [0.36, 0.38, 0.52, 0.72]),
                    kind="loitering",
                    label="person",
                )
            ],
        ),
        "loitering-mall": Composite(
            MALL,
            [fx.visitor(cast, (0.72, 0.76), 0.22, 4, 34)],
            [
                incident(
                    "a man stands among shoppers, at 2 frames a second",
                    *(4, 38, [0.66, 0.54, 0.78, 0.78]),
                    kind="loitering",
                    label="person",
                )
            ],
        ),
        "lying-still": Composite(
            GARDEN,
            [fx.thing(lying, (0.4, 0.9), 0.11)],
            [incident("a man lies on the lawn", 0, 23, [0.28, 0.75, 0.52, 0.94], label="person")],
        ),
        "very-close": Composite(
            CLOUDS,
            [fx.close_visit(cast, 10)],
            [incident("a man at the camera", 10, 17, [0, 0, 1, 1], label="person")],
        ),
        "smoke": Composite(
            GARDEN,
            [fx.smoke(cast, (0.55, 0.7), 3)],
            [incident("smoke rises", 3, 23, [0.45, 0, 0.8, 0.72], **CHANGED)],
        ),
        "fire": Composite(
            CLOUDS,
            [fx.fire(cast, (0.72, 0.55), 5)],
            [incident("a fire at the building", 5, 30, [0.58, 0.2, 0.86, 0.62], **CHANGED)],
        ),
        "puddle": Composite(
            AVENUE,
            [fx.puddle(cast, (0.6, 0.85), 4)],
            [incident("water spreads", 4, 40, [0.38, 0.7, 0.82, 1], **CHANGED)],
        ),
        "two-at-once": Composite(
            MOTORWAY,
            [fx.fire(cast, (0.1, 0.55), 2), fx.visitor(cast, (0.8, 0.97), 0.17, 5, 7)],
            [
                incident("a fire on the bank", 2, 12, [0, 0.25, 0.22, 0.62]),
                incident("a man on the road", 2, 12, [0.72, 0.75, 1, 1], label="person"),
            ],
        ),
        "beside-moth": Composite(
            PED2_CYCLIST,
            [fx.moth((0.3, 0.25))],
            [incident("a real cyclist", 6, 18, [0, 0.42, 0.8, 0.8], label="bicycle")],
        ),
        "beside-sun": Composite(
            CAMPUS_LAWN,
            [fx.sun_patch((0.55, 0.82), 3)],
            [incident("real people cross the lawn", 6, 25, [0, 0.62, 0.8, 1], label="person")],
        ),
    }


def write_cases(data, folder, names=()):
    """Writes the videos and `cases.json`, which `field_cases.read_cases` reads."""
    cast = fx.Cast(data)
    cases = [
        write_case(data, folder, name, composite)
        for name, composite in (composites(cast) | in_each_scene(cast)).items()
        if not names or name in names
    ]
    (folder / "cases.json").write_text(json.dumps(cases, indent=1))
    return folder


def write_case(data, folder, name, composite):
    scene = composite.scene

    def render(file, clip, effects):
        def frames():
            for index, frame in enumerate(fx.read(data / clip[0], *clip[1:], scene.rate)):
                image = frame.astype(np.float32)
                for effect in effects:
                    effect(image, index / scene.rate)
                yield np.clip(image, 0, 255).astype(np.uint8)

        write_video(folder / name / file, frames(), scene.rate, options=ENCODING)
        return f"{name}/{file}"

    learn = [
        render(f"learn{number}.mp4", clip, composite.while_learning)
        for number, clip in enumerate(scene.learn)
    ]
    scan = render("scan.mp4", scene.scan, composite.effects)
    if composite.damaged_at:
        damage(folder / scan, composite.damaged_at)
    return {
        "name": name,
        "learn": learn,
        "scan": [scan],
        "other_events": scene.other_events,
        "incidents": composite.incidents,
    }


def damage(path, time):
    """Zeroes the first packet from `time` on."""
    with av.open(str(path)) as container:
        packet = next(p for p in container.demux(video=0) if p.pts * p.time_base >= time)
        position, size = packet.pos, packet.size
    with path.open("r+b") as file:
        file.seek(position)
        file.write(bytes(size))


if __name__ == "__main__":
    write_cases(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3:])
