"""Table 1 of Miguel et al. 2014, quoted. It is from another corpus, and is no result of ours."""

from typing import NamedTuple

SOURCE = "Quoted from Miguel et al. 2014, Table 1: RSR2015 evaluation set, same-phrase trials"
# As printed, two rows of the table are identical.
REMARK = "The paper prints the same figures for TMFA at 512 and phrase-dependent TMFA at 64."


class PublishedRow(NamedTuple):
    system: str
    gaussians: int
    phrase_dependent: bool
    group: str
    eer: float  # a fraction
    det08: float
    det10: float


# System, Gaussians, phrase-dependent; then EER %, det08 and det10 for men, and for women.
_PRINTED = [
    ("gmm", 512, False, (0.93, 0.049, 0.192), (1.43, 0.061, 0.188)),
    ("mfa", 64, False, (1.99, 0.109, 0.440), (2.48, 0.124, 0.436)),
    ("mfa", 128, False, (1.54, 0.088, 0.383), (1.90, 0.090, 0.313)),
    ("mfa", 256, False, (1.42, 0.075, 0.310), (1.53, 0.071, 0.244)),
    ("mfa", 512, False, (1.23, 0.065, 0.270), (1.23, 0.059, 0.205)),
    ("tmfa-star", 64, False, (1.25, 0.068, 0.291), (2.15, 0.097, 0.280)),
    ("tmfa", 64, False, (0.84, 0.042, 0.154), (1.32, 0.056, 0.174)),
    ("tmfa", 128, False, (0.81, 0.041, 0.161), (1.24, 0.046, 0.131)),
    ("tmfa", 512, False, (0.61, 0.030, 0.123), (0.55, 0.023, 0.088)),
    ("mfa", 64, True, (1.38, 0.075, 0.337), (0.96, 0.047, 0.198)),
    ("tmfa-star", 64, True, (0.48, 0.028, 0.138), (0.76, 0.029, 0.099)),
    ("tmfa", 64, True, (0.61, 0.030, 0.123), (0.55, 0.023, 0.088)),
]

TABLE_1 = [
    PublishedRow(system, gaussians, by_phrase, group, round(eer / 100, 4), det08, det10)
    for system, gaussians, by_phrase, men, women in _PRINTED
    for group, (eer, det08, det10) in [("male", men), ("female", women)]
]
