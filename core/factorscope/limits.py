"""The greatest values of the models' settings, for estimators, experiments and pages alike."""

MAX_WER = 0.9  # of the simulated recogniser
MAX_SPACES = 5000
MAX_TOPICS = 2000
MAX_LDA_ITERATIONS = 100_000
MAX_VIEW_WORDS = 2000
MAX_CHAR_NGRAM = 8
PRIOR_RANGE = (1e-6, 1e6)  # of α and β

MAX_GAUSSIANS = 2048
MAX_VECTOR_SIZE = 600  # of c-vectors and i-vectors
MAX_RANK = 200  # of an MFA or TMFA
MAX_EM_ITERATIONS = 1000
MAX_EFR_PASSES = 20

# Of a speaker experiment, which scores many trials with each model.
MAX_SPEAKER_GAUSSIANS = 1024
MAX_SPEAKER_RANK, MAX_CHANNEL_RANK = 100, 50
MAX_TMFA_ITERATIONS = 100
MAX_IVECTOR_SIZE = 400
MAX_ENROLMENT_TAKES = 100
