"""The defaults that the estimators share with the speaker experiment. No heavy imports."""

GAUSSIANS = 64
SPEAKER_RANK = 25  # also the MFA's only rank
CHANNEL_RANK = 5
IVECTOR_SIZE = 100
MFA_ITERATIONS = 5
TMFA_ITERATIONS = 1  # more fit a small background closer, and new speakers worse
SUBSPACE_ITERATIONS = 5
