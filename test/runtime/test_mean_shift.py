import numpy as np

from hough_pose.detection.mean_shift import modes


def test_mean_shift_finds_every_cluster_strongest_first_and_ignores_scatter():
    rng = np.random.default_rng(0)
    centres = np.array([(0.3 * column, 0.3 * row, 2) for row in range(4) for column in range(5)])
    clusters = [rng.normal(centre, 0.008, (120 - 5 * index, 3)) for index, centre in enumerate(centres)]
    votes = np.vstack([*clusters, rng.uniform((-1, -1, 1), (2, 2, 3), (200, 3))])
    found = [shares @ votes / shares.sum() for shares in modes(votes, np.ones(len(votes)), 0.045, 2.9, least=10)]
    np.testing.assert_allclose(found, centres, atol=0.01)
