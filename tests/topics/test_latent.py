import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.decomposition import PCA
from sklearn.neighbors import NearestCentroid
from sklearn.preprocessing import normalize

from factorscope.topics.latent import LatentAxes, neighbour_axes, principal_axes

GROUPS = np.arange(120) % 4
RANDOM = np.random.default_rng(0)
POINTS = normalize(RANDOM.normal(size=(4, 60))[GROUPS] + RANDOM.normal(size=(120, 60)))
LANDMARKS, NEW = POINTS[:80], POINTS[80:]


def test_principal_axes_are_those_of_pca():
    latent = LatentAxes.fit(LANDMARKS @ LANDMARKS.T, principal_axes, 5)
    found = NEW @ LANDMARKS.T @ latent.axes - latent.centre
    expected = PCA(5).fit(LANDMARKS).transform(NEW)
    assert_allclose(*(x @ x.T / np.sum(x**2) for x in (found, expected)), atol=1e-9)


def test_neighbour_axes_tell_the_clusters_of_new_points():
    latent = LatentAxes.fit(LANDMARKS @ LANDMARKS.T, neighbour_axes, 3)
    centroids = NearestCentroid().fit(latent.coordinates, GROUPS[:80])
    assert centroids.score(NEW @ LANDMARKS.T @ latent.axes - latent.centre, GROUPS[80:]) == 1


@pytest.mark.parametrize("method", [principal_axes, neighbour_axes])
@pytest.mark.parametrize("size", [1, 2, 9])
@pytest.mark.parametrize("similarity", [0.0, 1.0])
def test_texts_that_are_all_empty_or_alike_get_no_coordinates(method, size, similarity):
    latent = LatentAxes.fit(np.full((size, size), similarity, "f"), method, 100)
    assert not latent.coordinates.any()
