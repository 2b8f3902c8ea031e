"""All the cues, by name."""

from oddcam.detectors.fusion.cue import Cue
from oddcam.detectors.fusion.look import Appearance, SceneChange
from oddcam.detectors.fusion.motion_cues import Crowd, Direction, Presence, Size, Speed
from oddcam.detectors.fusion.stay_cues import LeftObject, Loitering, RemovedObject

_ALL = Speed, Direction, Presence, Size, Crowd, Loitering, LeftObject, RemovedObject
CUES: dict[str, Cue] = {each.name: each() for each in (*_ALL, Appearance, SceneChange)}
