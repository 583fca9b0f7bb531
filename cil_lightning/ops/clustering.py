"""A few weighted centres in place of many points."""

import torch
from torch import Tensor

# Ward's method holds the distance of every pair.
MOST_POINTS = 4096


def ward_centres(points: Tensor, counts: Tensor, most: int) -> tuple[Tensor, Tensor]:
    """The means and sizes of at most `most` of Ward's clusters. Point i stands for `counts[i]` equal ones.

    It draws nothing, and clustering its centres again gives what clustering the points would.
    """
    if len(points) <= most:
        return points, counts
    rows = torch.arange(len(points)).repeat_interleave(counts)
    if (stride := -(-len(rows) // MOST_POINTS)) == 1:
        clusters = _ward(points[rows], most)[counts.cumsum(0) - 1]
    else:
        sample = points[rows[::stride]]
        centres, _ = _means(sample, torch.ones(len(sample), dtype=torch.long), _ward(sample, most))
        clusters = torch.cat([torch.cdist(part, centres).argmin(1) for part in points.split(MOST_POINTS)])
    return _means(points, counts, clusters)


def _ward(points: Tensor, most: int) -> Tensor:
    # Here, or every `predict` would wait for SciPy.
    from scipy.cluster.hierarchy import fcluster, ward
    from scipy.spatial.distance import squareform

    distances = squareform(torch.cdist(points.double(), points.double()).numpy(), checks=False)
    return torch.from_numpy(fcluster(ward(distances), most, "maxclust"))


def _means(points: Tensor, counts: Tensor, clusters: Tensor) -> tuple[Tensor, Tensor]:
    used, clusters = clusters.unique(return_inverse=True)
    sizes = counts.new_zeros(len(used)).index_add_(0, clusters, counts)
    sums = torch.zeros(len(used), points.shape[1], dtype=torch.float64)
    return (sums.index_add_(0, clusters, points.double() * counts[:, None]) / sizes[:, None]).to(points.dtype), sizes
