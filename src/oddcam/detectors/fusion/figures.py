"""What `fusion` has learned, as pictures."""

from collections.abc import Sequence

import cv2
import numpy as np

from oddcam.arrays import Pixels
from oddcam.detectors.figures import Figure, Panel
from oddcam.detectors.fusion.cell_statistics import CellStatistics
from oddcam.detectors.fusion.cue import Cue
from oddcam.detectors.fusion.look import LookModel
from oddcam.detectors.fusion.motion_cues import COMPASS, DIRECTIONS, Speed
from oddcam.detectors.fusion.scene import SceneModel
from oddcam.detectors.fusion.stay_cues import LENGTHS, MUCH_LONGER, Stay
from oddcam.perception.background import BackgroundModel
from oddcam.perception.flow import TICK
from oddcam.perception.grid import spread

_QUARTERS = {"night": 0, "morning": 6, "afternoon": 12, "evening": 18}
_SHOWN = 4  # of the look model's pictures
_STAYS = {"loitering": "People and vehicles", "left-object": "Things", "removed-object": "Absences"}
NO_LOOK = (
    "This model has not learned the look of the scene, so it cannot see smoke, fire, water, an "
    "open gate, or someone who was already lying still. It was learned by oddcam 0.1.0, without "
    "the pretrained weights, or from too little footage. Run `oddcam weights`, then learn again."
)


def of_scene(scene: SceneModel, cues: Sequence[Cue], others: Sequence[SceneModel]) -> list[Figure]:
    """`others` are the camera's other views."""
    under = scene.picture
    figures = [_motion(scene.statistics, under), _tracks(scene, under)]
    if any(hour in scene.hours for hour in range(24)):
        figures.append(_hours(scene, under))
    if stays := [cue for cue in cues if isinstance(cue, Stay)]:
        figures.append(_stays(scene.statistics, stays, under))
    title = "The usual look"
    figures.append(
        Figure(title, *_look(scene.look, under)) if scene.look else Figure(title, NO_LOOK, [])
    )
    return [*figures, _backgrounds(scene, others)]


def decoded(jpeg: bytes) -> Pixels:
    return np.asarray(cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR), "B")[..., ::-1]


def _tracks(scene: SceneModel, under: Pixels) -> Figure:
    row, text = (
        [],
        "This model holds no usual paths: nothing travelled, or oddcam 0.1.0 learned it.",
    )
    if len(scene.paths):
        row.append(Panel("paths", f"{len(scene.paths)} paths", scene.paths, "paths", None, under))
        text = "A sample of the tracks that it followed while learning. Each ends in a dot."
    if scene.labels:
        names, counts = zip(*scene.labels.most_common(), strict=True)
        row.append(Panel("labels", "What some of them were", np.array(counts), "bars", names=names))
        text += " Their labels only word the reasons: no alarm depends on them."
    else:
        text += " None was named, so no reason will say what is usually here."
    return Figure("Usual paths and labels", text, [row])


def _stays(statistics: CellStatistics, cues: Sequence[Stay], under: Pixels) -> Figure:
    maps = [cue.usual_stay(statistics) for cue in cues]
    limit = max(float(np.max(maps)), LENGTHS[0])
    row = [
        Panel(f"stay/{cue.name}", f"{_STAYS[cue.name]}, s", usual, "heat", limit, under)
        for cue, usual in zip(cues, maps, strict=True)
    ]
    least = ", ".join(f"{cue.floor:.0f} s for {cue.name}" for cue in cues)
    text = (
        f"How long several stays have lasted in each place; where it is dark, none has. An alarm "
        f"takes {MUCH_LONGER:g} times as long, and at least {least}."
    )
    return Figure("Usual stays", text, [row])


def _look(look: LookModel, under: Pixels) -> tuple[str, list[list[Panel]]]:
    maps = [
        Panel("look/variety", "How much the look varies", look.usual, "heat", None, under),
        Panel("look/changed", "Changed, % of the time", 100 * look.change_rate, "heat", 100, under),
    ]
    uses = np.bincount(look.sources[look.sources >= 0], minlength=1)
    most_used = [n for n in np.argsort(-uses, kind="stable")[:_SHOWN] if uses[n]]
    pictures = [
        Panel(
            f"look/usual/{place}",
            f"Usual picture {place}",
            decoded(look.pictures[n]) / 255,
            "picture",
        )
        for place, n in enumerate(most_used, 1)
    ]
    text = (
        "For each region it keeps a pretrained network's features of the usual pictures. A region "
        "that has changed is compared with them, and is allowed more where its look varies. "
        "Below are the pictures that it has kept the most of."
    )
    return text, [maps, pictures]


def _backgrounds(scene: SceneModel, others: Sequence[SceneModel]) -> Figure:
    def panel(name: str, caption: str, background: BackgroundModel) -> Panel:
        return Panel(name, caption, background.picture / 255, "picture", chroma=background.chroma)

    lights = [panel(f"look/{n}", f"Background {n}", e) for n, e in enumerate(scene.backgrounds, 1)]
    views = [
        panel(f"view/{n}", f"Other view {n}", e.backgrounds[0]) for n, e in enumerate(others, 1)
    ]
    text = "It keeps the empty scene for each light that it has seen, such as day and infrared."
    if scene.backgrounds[0].chroma is None:
        text += " This model knows no colours, so it misses what differs only in colour."
    if views:
        text += " The camera has had other views, and each has a model in case it returns."
    return Figure("Backgrounds", text, [lights, views])


def _motion(statistics: CellStatistics, scene: Pixels) -> Figure:
    busy = 100 * statistics.of("occupied") / max(statistics.seconds, 1e-9)
    is_used = busy > 0.03 * busy.max()
    speed = (
        Speed.usual_speed(Speed().expect(statistics, None)) * is_used * 100 / TICK / scene.shape[1]
    )
    headings = spread(statistics.of("direction", DIRECTIONS), 1.0) * is_used
    row = [
        Panel("busy", "Busy places, % of the time", busy, "heat", None, scene),
        Panel("speed", "Usual speed, % of the width a second", speed, "heat", None, scene),
        Panel(
            "direction",
            "Usual directions",
            headings[..., None] * COMPASS[:, None, None],
            "arrows",
            None,
            scene,
        ),
    ]
    text = (
        "Each place has its own idea of the usual. Movement where it is dark on the left, faster "
        "than the middle picture says, or against the arrows, is what raises an alarm."
    )
    return Figure("What usually happens where", text, [row])


def _hours(scene: SceneModel, under: Pixels) -> Figure:
    statistics, maps = scene.statistics, {}
    for name, first in _QUARTERS.items():
        if hours := [hour for hour in range(first, first + 6) if hour in scene.hours]:
            seconds = sum(float(statistics.total(f"seconds at {hour}")[0]) for hour in hours)
            occupied = np.sum([statistics.of(f"occupied at {hour}") for hour in hours], axis=0)
            maps[name, f"{hours[0]}:00 to {hours[-1] + 1}:00"] = 100 * occupied / max(seconds, 1e-9)
    limit = max(float(each.max()) for each in maps.values())
    row = [
        Panel(f"busy/{name}", caption, busy, "heat", limit, under)
        for (name, caption), busy in maps.items()
    ]
    text = (
        "The share of the time, in %, for which each place is busy. Where a path is dark here, "
        "a walker is an event at those hours."
    )
    if unknown := [f"{hour}:00" for hour in range(24) if hour not in scene.hours]:
        text += (
            f" It has not seen the hours from {', '.join(unknown)} on two days, so it judges them "
            "by the whole of its footage: a walker on a usual path is then no event."
        )
    return Figure("Busy places through the day", text, [row])
