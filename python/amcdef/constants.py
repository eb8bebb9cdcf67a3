"""Names and limits that every layer shares. Imports nothing, so `--help` stays instant."""

NOISE = "noise"
UNKNOWN = "unknown"
FSK = "FSK"  # CPFSK or GFSK
NO_LABEL = -1  # on a stream of true labels

# Sorted, which is the order that most RadioML models use.
MODULATIONS = (
    "8PSK", "AM-DSB", "AM-SSB", "BPSK", "CPFSK", "GFSK", "PAM4", "QAM16", "QAM64", "QPSK", "WBFM",
)  # fmt: skip
SIMULATED_CLASSES = (*MODULATIONS, NOISE)

SCARCE_DATA_SHARE = (0.75, 1.0)  # of frames that AMSA attacks in scenarios II and III

DEFAULT_MODEL = "rml"
AIR_MODEL = "air"  # the default for recordings and radios
FRAME_LENGTH = 128
MIN_FRAME_LENGTH = 16
MAX_FRAME_LENGTH = 16384
LEAST_PROBABILITY = 1e-37  # keeps a logarithm finite in float32
MAX_CLASSES = 1024
MAX_SIMULATED_SAMPLES = 1 << 31
