import cv2
import numpy as np
import pytest

from molxlate.images.geometry import piece_boxes, turned


@pytest.mark.parametrize("share", [0, 0.1, 0.5])
def test_pieces_have_the_boxes_of_connected_components(share):
    inked = np.random.default_rng(0).random((40, 60)) < share
    expected = cv2.connectedComponentsWithStats(inked.view(np.uint8))[2][1:, :4]
    assert sorted(map(list, piece_boxes(inked))) == sorted(expected.tolist())


@pytest.mark.parametrize("turns", range(-1, 5))
def test_turning_agrees_with_numpy(turns):
    ink = np.arange(6, dtype=np.uint8).reshape(2, 3)
    assert np.array_equal(turned(ink, turns), np.rot90(ink, turns))
