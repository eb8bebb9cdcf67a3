"""Seeded damage to bytes and to JSON."""

import copy

ODD_VALUES = [
    *(None, True, 0, -1, 1, 17, 1 << 31, 10**30, 0.5, float("nan"), float("inf")),
    *("", "x", "onnx", "imported", "compact", "shap-aft", "lstm", "\0\ud800", [], [[]], [1], {}),
]


def damaged_bytes(rng, data, head=None):
    """Most of the harm goes to the first `head` bytes, where the structure is."""
    data = bytearray(data)
    for _ in range(rng.randint(1, 3)):
        at = rng.randrange(min(len(data), head if head and rng.random() < 0.8 else len(data)) or 1)
        match rng.randrange(8):
            case 0:
                del data[at:]
            case 1:
                data[at:at] = data[rng.randrange(at + 1) : at][:64]
            case 2:
                data[at : at + 4] = rng.choice([b"\xff\xff\xff\x7f", b"\0\0\0\0", b"\xff" * 4])
            case 3 | 4:
                data[at : at + 1] = rng.choice(b"0123456789-").to_bytes(1, "big")
            case _:
                data[at : at + 1] = rng.randbytes(1)
    return bytes(data)


def _places(value):
    keys = (
        value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    )
    for key in keys:
        yield value, key
        yield from _places(value[key])


def damaged_json(rng, value):
    value = copy.deepcopy(value)
    holder, key = rng.choice(list(_places(value)))
    if rng.random() < 0.2:
        del holder[key]
    else:
        holder[key] = copy.deepcopy(rng.choice(ODD_VALUES))
    return value
