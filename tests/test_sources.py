"""What is found in a folder, and what is passed over."""

import cv2
import numpy as np

from oddcam.video.sources import find_recordings


def test_folders_of_masks_are_not_footage_but_dark_frames_are(odd_frames, tmp_path):
    blank = np.zeros_like(odd_frames[0])
    mask = cv2.circle(blank.copy(), (50, 50), 9, 255, -1)
    folders = {"Test1": odd_frames[:2], "Test1_gt": [blank, mask], "covered": [blank, blank]}
    for name, images in folders.items():
        (tmp_path / name).mkdir()
        for number, image in enumerate(images):
            cv2.imwrite(str(tmp_path / name / f"{number}.bmp"), image)
    assert [each.path.name for each in find_recordings(tmp_path)] == ["covered", "Test1"]
