import operator
import pickle
from itertools import islice

import cv2
import numpy as np
import pytest
from torch.utils.data import ChainDataset
from torch.utils.data.datapipes.iter import IterableWrapper

from hough_pose_train.data.dataset import Dataset
from hough_pose_train.data.picture import Picture, negative_at
from hough_pose_train.data.picture_shards import PictureShard, write_picture_shard
from hough_pose_train.data.shards import Shard, write_shard
from hough_pose_train.tasks.depth_search import DepthSearchTask
from hough_pose_train.training.batches import Batches, batch_loader


@pytest.fixture
def depth_shard(biwi, tmp_path):
    folder = tmp_path / "rooms" / "0"
    write_shard(folder, [Dataset(biwi).overview(np.random.default_rng(0))])
    return folder


def test_shards_reach_a_worker_without_their_pixels(depth_shard, tmp_path, photo):
    write_picture_shard(tmp_path / "photos", [Picture(photo, negative_at(np.array([50.0, 50]), 40), "negative")])
    shards = Shard(depth_shard), PictureShard(tmp_path / "photos")
    pickled = pickle.dumps(shards)
    assert len(pickled) < 2000
    views, pictures = pickle.loads(pickled)
    np.testing.assert_array_equal(views[0].depth, shards[0][0].depth)
    np.testing.assert_array_equal(pictures[0].image, photo)


def test_a_worker_makes_the_same_batches_with_one_opencv_thread(depth_shard, tmp_path):
    batches = Batches(DepthSearchTask(), Dataset(tmp_path), 2, (0,))
    # The worker calls the function, and so reports on itself.
    threads = IterableWrapper([cv2.getNumThreads]).map(operator.call)
    count, batch = islice(batch_loader(ChainDataset([threads, batches]), workers=1), 2)
    assert count == 1
    for key, expected in next(iter(batches)).items():
        np.testing.assert_array_equal(batch[key], expected)
