"""What happens to a picture without anything happening in it. Each takes an image and its time."""

import cv2
import numpy as np


def as_bytes(image):
    return np.clip(image, 0, 255).astype(np.uint8)


def shifted(image, x, y):
    move = np.array([[1, 0, x], [0, 1, y]], np.float32)
    return cv2.warpAffine(image, move, image.shape[::-1], borderMode=cv2.BORDER_REFLECT)


def noise(shape, sigma, time):
    return np.random.default_rng(round(time * 1000)).normal(0, sigma, shape)


def lights_off(image, time):
    return image if time < 5 else as_bytes(image * 0.4)


def lights_on(image, time):
    return image if time < 5 else as_bytes(image * 1.3 + 25)


def one_lamp(image, time):
    y, x = np.ogrid[: image.shape[0], : image.shape[1]]
    glow = 1 + 0.4 * np.exp(-((x - 90) ** 2 + (y - 90) ** 2) / 6000)
    return image if time < 5 else as_bytes(image * glow)


def dusk(image, time):
    return as_bytes(image * max(0.2, 1 - time / 20) + noise(image.shape, 1, time))


def infrared(image, time):
    """Plants turn bright, and the camera's own lamp leaves the corners dark."""
    if time < 5:
        return image
    y, x = np.ogrid[-1 : 1 : image.shape[0] * 1j, -1 : 1 : image.shape[1] * 1j]
    tones = np.interp(image, (0, 70, 120, 190, 255), (10, 40, 190, 130, 200))
    return as_bytes(tones * (1 - 0.25 * (x * x + y * y)) + noise(image.shape, 3, time))


def sensor_noise(image, time):
    return as_bytes(image + noise(image.shape, 10, time))


def compression_pulses(image, time):
    quality = 90 if round(time * 10) % 20 == 0 else 14
    return cv2.imdecode(cv2.imencode(".jpg", image, (cv2.IMWRITE_JPEG_QUALITY, quality))[1], 0)


def shaking(image, time):
    return shifted(image, *noise(2, 2, time))


def rain(image, time):
    streaks = np.zeros_like(image)
    drops = np.random.default_rng(round(time * 1000)).integers(
        0, (*image.shape[::-1], 14), (200, 3)
    )
    for x, y, length in drops.tolist() if time > 3 else ():
        cv2.line(streaks, (x, y), (x + 2 + length // 4, y + 8 + length), 80, 1, cv2.LINE_AA)
    return cv2.add(image, streaks)


def snow(image, time):
    image, (height, width) = image.copy(), image.shape
    for x, y, size, phase in np.random.default_rng(1).random((100, 4)) if time > 3 else ():
        at = (
            x * width + 6 * np.sin(2 * time + 6 * phase),
            (y + time * (0.2 + size / 3)) % 1 * height,
        )
        centre = round(16 * at[0]), round(16 * at[1])
        cv2.circle(image, centre, round(8 + 16 * size), 235, -1, cv2.LINE_AA, 4)
    return image


def downpour(image, time):
    """Broad, soft streaks that are dark against a bright ground, with haze and a sensor's smear."""
    if time <= 3:
        return image
    veil, number = np.zeros(image.shape, np.float32), round(time * 10)
    for seed, weight in (number, 0.4), (number - 1, 0.15):
        drops = np.random.default_rng(seed).integers(0, (*image.shape[::-1], 4), (120, 3))
        for x, y, width in drops.tolist():
            cv2.line(veil, (x, y), (x + 6, y + 20 + 6 * width), weight, 1 + width)
    veil = cv2.GaussianBlur(veil, (0, 0), 1.2) + 0.1
    return (image * (1 - veil) + 130 * veil).astype(np.uint8)


def near_flakes(image, time):
    """Snow, of which some is so near that it is large, faint and out of focus."""
    veil, (height, width) = np.zeros(image.shape, np.float32), image.shape
    for x, y, size in np.random.default_rng(2).random((8, 3)) if time > 3 else ():
        centre = round((x + time / 20) % 1 * width), round((y + time * (0.5 + size)) % 1 * height)
        cv2.circle(veil, centre, round(3 + 5 * size), 0.6, -1)
    veil = cv2.GaussianBlur(veil, (0, 0), 2.5)
    return (snow(image, time) * (1 - veil) + 235 * veil).astype(np.uint8)


def waving_trees(image, time):
    y, x = np.mgrid[: image.shape[0], : image.shape[1]].astype(np.float32)
    sway = 2.5 * np.sin(5 * time + y / 15 + x / 40) * (y < 70) * (x < 130)
    return cv2.remap(image, x + sway.astype("f"), y, cv2.INTER_LINEAR, None, cv2.BORDER_REFLECT)


def clock(image, time):
    seconds = 3600 * 10 - 7 + int(time)
    text = f"2027-01-02 {seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}"
    font = cv2.FONT_HERSHEY_SIMPLEX
    return cv2.putText(image.copy(), text, (8, 22), font, 0.55, 255, 2, cv2.LINE_AA)


def grey_frames(image, time):
    return np.full_like(image, 128) if 5 <= time < 7 else image


NUISANCES = [
    *(lights_off, lights_on, one_lamp, dusk, infrared, sensor_noise, compression_pulses),
    *(shaking, rain, snow, waving_trees, clock, grey_frames),
]
