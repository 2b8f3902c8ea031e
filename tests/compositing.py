"""Cutting people and things out of real footage, and putting them into other footage.

A sprite is RGBA in floats. An effect takes a float RGB image and its time, and changes the image.
Places are normalised (x, y) of a thing's foot, and heights are shares of the picture's.
"""

from functools import cached_property

import av
import cv2
import numpy as np
from scipy.ndimage import binary_fill_holes

WALKING_SPEED = 0.8  # body heights a second
LUMA = np.array([0.299, 0.587, 0.114], np.float32)


def read(path, start, end, rate=10, widest=640):
    """RGB frames at a steady rate."""
    with av.open(str(path)) as container:
        count = 0
        for frame in container.decode(video=0):
            while start + count / rate <= frame.time + 1e-3:
                if start + count / rate >= end:
                    return
                width = min(frame.width, widest)
                height = round(frame.height * width / frame.width / 2) * 2
                yield frame.reformat(width, height, "rgb24", interpolation="AREA").to_ndarray()
                count += 1


def with_alpha(image, mask):
    # Shrunk first, so that no rim of the old background comes along.
    alpha = cv2.GaussianBlur(mask.astype(np.float32), (0, 0), 0.8)
    return np.dstack([image.astype(np.float32), np.clip(alpha * 1.6 - 0.6, 0, 1)])


def trimmed(sprite):
    x, y, width, height = cv2.boundingRect((sprite[..., 3] > 0).astype(np.uint8))
    return sprite[y : y + height, x : x + width]


def dark_figure(image, background, share=0.5):
    """The largest thing that is much darker than the background."""
    darker = (image @ LUMA < share * (background @ LUMA)).astype(np.uint8)
    darker = cv2.morphologyEx(darker, cv2.MORPH_CLOSE, np.ones((len(image) // 30 | 1,) * 2))
    count, parts, statistics, _ = cv2.connectedComponentsWithStats(darker)
    largest = 1 + statistics[1:, cv2.CC_STAT_AREA].argmax() if count > 1 else -1
    return with_alpha(image, binary_fill_holes(parts == largest))


def patch(image, *corners):
    mask = cv2.fillPoly(np.zeros(image.shape[:2], np.uint8), [np.array(corners)], 1)
    return trimmed(with_alpha(image, mask))


class Cast:
    """The real people and things, each cut out on first use."""

    def __init__(self, data):
        self.data = data

    def frames(self, path, start, end, rate=10):
        return list(read(self.data / path, start, end, rate, widest=768))

    @cached_property
    def walking(self):
        """One stride to the left."""
        road = np.s_[220:340, 490:720]
        background = np.median([f[road] for f in self.frames("field/campus.avi", 0, 40, 1)], 0)
        stride = self.frames("field/campus.avi", 0, 1.1)
        return [trimmed(dark_figure(frame[road], background)) for frame in stride]

    @cached_property
    def visit(self):
        """A man comes from under the camera, stands for 18 s and goes, as whole frames."""
        empty, *frames = self.frames("ordinary/room.mp4", 22, 45)
        return [dark_figure(frame[::2, ::2], empty[::2, ::2]) for frame in frames]

    @cached_property
    def standing(self):
        """Forwards and backwards, so that it loops."""
        x, y, width, height = cv2.boundingRect((self.visit[100][..., 3] > 0).astype(np.uint8))
        still = [each[y : y + height, x - 8 : x + width + 8] for each in self.visit[50:200]]
        return still + still[::-1]

    @cached_property
    def reading(self):
        """A woman with fair hair, who hardly moves."""
        part = np.s_[:400:2, 400:560:2]
        [empty] = self.frames("ordinary/room.mp4", 48, 48.1)
        frames = self.frames("ordinary/room.mp4", 54, 64)
        still = [dark_figure(each[part], empty[part], 0.7) for each in frames]
        return still + still[::-1]

    @cached_property
    def suitcase(self):
        [frame] = self.frames("field/platform.mp4", 151, 151.1)
        return patch(frame, (68, 116), (84, 113), (91, 116), (93, 150), (73, 153), (70, 150))

    @cached_property
    def box(self):
        [frame] = self.frames("field/pavement.avi", 2, 2.1)
        return patch(frame, (514, 289), (699, 305), (718, 376), (712, 478), (504, 478))

    @cached_property
    def texture(self):
        """Foliage, as turbulence from 0 to 1."""
        [frame] = self.frames("field/garden/bicycle2.mp4", 0, 0.1)
        leaves = cv2.GaussianBlur(frame[20:200, 440:660] @ LUMA, (0, 0), 2)
        ranks = leaves.argsort(axis=None).argsort().reshape(leaves.shape)
        return (ranks / ranks.size).astype(np.float32)


def blend(image, colour, alpha):
    image += (colour - image) * np.clip(alpha, 0, 1)[..., None]


def paste(image, sprite, place, height, light=1.0):
    scale = height * len(image) / len(sprite)
    method = cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR
    sprite = cv2.resize(sprite, None, fx=scale, fy=scale, interpolation=method)
    left = place[0] * image.shape[1] - sprite.shape[1] / 2
    top = place[1] * len(image) - len(sprite)
    x, y = max(int(left), 0), max(int(top), 0)
    part = image[y : y + len(sprite) + 1, x : x + sprite.shape[1] + 1]
    if part.size:
        move = np.array([[1, 0, left - x], [0, 1, top - y]])
        placed = cv2.warpAffine(sprite, move, part.shape[1::-1])
        blend(part, placed[..., :3] * light, placed[..., 3])


def coordinates(image, place):
    """Each pixel's offset from a place, in picture heights."""
    height, width = image.shape[:2]
    y, x = np.mgrid[:height, :width].astype(np.float32)
    return (x - place[0] * width) / height, y / height - place[1]


def sampled(texture, x, y):
    return cv2.remap(texture, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)


def thing(sprite, place, height, start=0, end=np.inf, light=1.0):
    def effect(image, time):
        if start <= time < end:
            paste(image, sprite, place, height, light)

    return effect


def tint(area, colour, start):
    """Gives an area the chroma of `colour`, and leaves each pixel its luma."""
    chroma = np.array(colour) - np.array(colour) @ LUMA

    def effect(image, time):
        if time >= start:
            left, top, right, bottom = np.round(np.multiply(area, image.shape[1::-1] * 2))
            part = image[int(top) : int(bottom), int(left) : int(right)]
            part[:] = (part @ LUMA)[..., None] + chroma

    return effect


def visitor(cast, place, height, arrives, stays, leaves=None, waiting=None):
    """Walks in from the right, stands, and walks back. What he `leaves` he has brought along."""

    def effect(image, time):
        stature = height * len(image) / image.shape[1]
        walked = min(time - arrives, 0) + max(time - arrives - stays, 0)
        x = place[0] + abs(walked) * WALKING_SPEED * stature
        poses = cast.walking if walked else waiting or cast.standing
        if leaves is not None:
            beside = (x if walked < 0 else place[0]) + 0.25 * stature
            paste(image, leaves, (beside, place[1]), 0.42 * height)
        pose = poses[round(time * 10) % len(poses)]
        paste(image, pose[:, ::-1] if walked > 0 else pose, (x, place[1]), height)

    return effect


def close_visit(cast, start):
    frames = cast.visit[:45] + cast.visit[205:]

    def effect(image, time):
        if 0 <= (index := round((time - start) * 10)) < len(frames):
            paste(image, frames[index], (0.45, 1.9), 1.8)

    return effect


def smoke(cast, place, start):
    def effect(image, time):
        if (age := time - start) > 0:
            x, y = coordinates(image, place)
            billows = sampled(cast.texture, 70 * x - age, 70 * y + 5 * age)
            wisps = sampled(cast.texture, 160 * x + 2 * age, 160 * y + 14 * age)
            across = (x + 0.3 * y + 0.06 * (billows - 0.5)) / (0.02 + 0.25 * abs(y))
            risen = np.clip((0.06 * age + y) / 0.15, 0, 1) * np.clip(-y / 0.02, 0, 1)
            density = np.exp(-(across**2)) * risen * (0.5 + 0.5 * billows + 0.3 * wisps)
            blend(image, (150 + 50 * wisps)[..., None], 0.85 * density)

    return effect


def fire(cast, place, start):
    def effect(image, time):
        if (age := time - start) > 0:
            size = min(0.04 + 0.025 * age, 0.35)
            x, y = (each / size for each in coordinates(image, place))
            tongues = sampled(cast.texture, 70 * x + 4 * age, 30 * y + 60 * age)
            body = 1 - np.hypot(x / 0.45, np.where(y < 0, y, 10 * y))
            heat = np.clip(
                body * (0.5 + tongues) - 0.6 * (1 - tongues) * abs(y) ** 0.5 - 0.05, 0, 1
            )
            glow = np.exp(-(x**2 + y**2)) * (0.3 + 0.08 * np.sin(17 * time))
            image *= 1 + glow[..., None] * np.array([1, 0.45, 0], np.float32)
            flame = np.dstack([200 + 200 * heat, 40 + 260 * heat, 400 * heat - 200])
            blend(image, np.clip(flame, 0, 255), 5 * heat)

    return effect


def puddle(cast, place, start):
    def effect(image, time):
        if (age := time - start) > 0:
            x, y = coordinates(image, place)
            shore = 0.06 * age**0.5 * (0.8 + 0.4 * sampled(cast.texture, 45 * x + 90, 90 * y + 90))
            mirrored = cv2.GaussianBlur(image[::-1], (0, 0), 2)
            blend(image, 0.35 * image + 0.3 * mirrored, (shore - np.hypot(x, 2.8 * y)) / 0.01)

    return effect


def moth(place):
    """Bright, out of focus and erratic."""

    def effect(image, time):
        wander = 0.06 * np.sin(time * np.array([[2.3, 7.1, 13.7], [3.1, 5.9, 16.3]])).sum(axis=1)
        x, y = coordinates(image, (place + wander).tolist())
        wings = 0.035 + 0.015 * np.sin(41 * time)
        blend(image, 250, 1.3 * np.exp(-((x / wings) ** 2) - ((y + 0.4 * x) / 0.025) ** 2))

    return effect


def sun_patch(place, start):
    def effect(image, time):
        x, y = coordinates(image, place)
        inside = np.clip((1 - np.hypot((x - 0.004 * time) / 0.28, (y + 0.2 * x) / 0.12)) * 6, 0, 1)
        strength = np.clip((time - start) / 1.5, 0, 1)
        image *= 1 + (strength * inside)[..., None] * np.array([0.9, 0.8, 0.55], np.float32)

    return effect
