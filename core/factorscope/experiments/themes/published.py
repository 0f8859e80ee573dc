"""Accuracies quoted from Morchid et al. 2014, on DECODA, a French corpus that is not public.

They are for showing beside ours, marked as quoted. Nothing is computed from them.
"""

SOURCE = "Quoted from Morchid et al. 2014, on another corpus (DECODA)"

# (Gaussians, size): (dev, test)
TABLE_1 = {
    (32, 60): (0.828, 0.767),
    (32, 80): (0.874, 0.834),
    (32, 100): (0.823, 0.810),
    (32, 120): (0.823, 0.783),
    (64, 60): (0.886, 0.831),
    (64, 80): (0.863, 0.828),
    (64, 100): (0.891, 0.847),
    (64, 120): (0.830, 0.813),
    (128, 60): (0.834, 0.770),
    (128, 80): (0.874, 0.743),
    (128, 100): (0.851, 0.722),
    (128, 120): (0.834, 0.761),
}
# system: (dev, test); the paper gives no dev figure for its SVM
BASELINES: dict[str, tuple[float | None, float]] = {
    "single_space": (0.874, 0.752),
    "lda_svm": (None, 0.814),
}
