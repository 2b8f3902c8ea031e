"""How much footage an event's clip holds, for recordings and live cameras alike."""

from oddcam.detectors.detection import Kind
from oddcam.events.linker import is_standing

ROLL = 2.0  # seconds of clip before and after an event
LONGEST_ROLL = 12.0  # seconds before a left object's alarm, by when whoever left it has gone
LONGEST_CLIP = 60.0  # seconds
CLIP_SIDE = 1280  # pixels; larger pictures are shrunk when a clip has to be encoded


def pre_roll(kind: Kind) -> float:
    """A thing is an event only once it has stayed, and its clip should show who left it."""
    return LONGEST_ROLL if is_standing(kind) else ROLL
