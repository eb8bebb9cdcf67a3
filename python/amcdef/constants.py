"""Names and limits that every layer shares. Imports nothing, so `--help` stays instant."""

NOISE = "noise"
UNKNOWN = "unknown"
NO_LABEL = -1  # on a stream of true labels

# Sorted, which is the order that most RadioML models use.
MODULATIONS = (
    "8PSK", "AM-DSB", "AM-SSB", "BPSK", "CPFSK", "GFSK", "PAM4", "QAM16", "QAM64", "QPSK", "WBFM",
)  # fmt: skip
SIMULATED_CLASSES = (*MODULATIONS, NOISE)

SCARCE_DATA_SHARE = (0.75, 1.0)  # of frames that AMSA attacks in scenarios II and III

DEFAULT_MODEL = "rml"
FRAME_LENGTH = 128
MIN_FRAME_LENGTH = 16
MAX_FRAME_LENGTH = 16384
MAX_CLASSES = 1024
MAX_SIMULATED_SAMPLES = 1 << 31
