"""The model file: a zip of a JSON manifest, safetensors weights and ONNX engines."""

import json
import zipfile
from dataclasses import asdict, dataclass, field
from typing import Any

from ..constants import MAX_CLASSES, MAX_FRAME_LENGTH, MIN_FRAME_LENGTH
from ..errors import FileError, one_of, within
from ..formats.files import PathLike, atomic_write, reading, unpacked_size

FORMAT = "amcdef-model"
FORMAT_VERSION = 1
MAX_BYTES = 1 << 30
MAX_MANIFEST_BYTES = 4 << 20

CLASSIFIER, DETECTOR, TUNED = ROLES = ("classifier", "detector", "tuned")
FOREIGN = "onnx"  # the architecture of an imported ONNX graph, which has no Torch weights
_MANIFEST = "manifest.json"


@dataclass(frozen=True)
class Manifest:
    classes: tuple[str, ...]
    frame_length: int
    networks: dict[str, dict[str, Any]]  # by role: architecture, options, features, size
    mask: tuple[int, ...] = ()  # positions deleted before the tuned classifier
    detector_threshold: float = 0.0  # on the detector's logit
    frame_correlation: float = 0.25  # of neighbouring frames' evidence; see fusion.py
    recipe: dict[str, Any] = field(default_factory=dict)
    tuner: bool = False  # whether recordings and radios go through the tuner by default

    def __post_init__(self) -> None:
        within("the number of classes", len(self.classes), 2, MAX_CLASSES)
        if not all(isinstance(name, str) and name.isprintable() and name for name in self.classes):
            raise FileError("class names must be printable text")
        if len(set(self.classes)) < len(self.classes):
            raise FileError("class names must differ")
        if not all(isinstance(number, int) for number in (self.frame_length, *self.mask)):
            raise FileError("the frame length and the mask must be whole numbers")
        within("the frame length", self.frame_length, MIN_FRAME_LENGTH, MAX_FRAME_LENGTH)
        within("the detector threshold", self.detector_threshold, -1e6, 1e6)
        within("the frame correlation", self.frame_correlation, 0, 1)
        within("the mask's size", len(self.mask), 0, self.frame_length - MIN_FRAME_LENGTH)
        if list(self.mask) != sorted(set(self.mask) & set(range(self.frame_length))):
            raise FileError("the mask must list distinct positions of the frame, in order")
        for role, network in self.networks.items():
            one_of("network role", role, ROLES)
            kinds = type(network.get("architecture")), type(network.get("options"))
            if kinds != (str, dict):
                raise FileError(f"the {role} needs an architecture and options")
        if CLASSIFIER not in self.networks or not isinstance(self.recipe, dict):
            raise FileError("a model needs a classifier and a recipe")
        if TUNED in self.networks and DETECTOR not in self.networks:
            raise FileError("a tuned classifier needs a detector to route frames to it")

    def input_length(self, role: str) -> int:
        return self.frame_length - (len(self.mask) if role == TUNED else 0)

    def outputs(self, role: str) -> int:
        return 1 if role == DETECTOR else len(self.classes)

    def is_foreign(self, role: str) -> bool:
        return self.networks[role]["architecture"] == FOREIGN

    def members(self, role: str) -> tuple[str, str]:
        """The names of a network's two parts in the model file."""
        first = adapter_member if self.is_foreign(role) else weights_member
        return first(role), engine_member(role)

    def to_json(self) -> str:
        return json.dumps({"format": FORMAT, "version": FORMAT_VERSION, **asdict(self)}, indent=1)


def weights_member(role: str) -> str:
    return f"{role}.safetensors"


def adapter_member(role: str) -> str:
    return f"{role}.input.onnx"


def engine_member(role: str) -> str:
    return f"{role}.onnx"


def write_model_file(path: PathLike, manifest: Manifest, members: dict[str, bytes]) -> None:
    with atomic_write(path) as file, zipfile.ZipFile(file, "w") as archive:
        for name, data in {_MANIFEST: manifest.to_json().encode(), **members}.items():
            # ZipInfo's fixed date makes equal models equal files.
            archive.writestr(zipfile.ZipInfo(name), data)


def _member(archive: zipfile.ZipFile, name: str) -> bytes:
    with archive.open(name) as member:  # a plain read would unpack past the size that was checked
        return member.read(archive.getinfo(name).file_size + 1)


def read_model_file(path: PathLike) -> tuple[Manifest, dict[str, bytes]]:
    """Every member is read, so that zip's checksums find damage now."""
    with reading(path, "model file") as file, zipfile.ZipFile(file) as archive:
        within("its size in bytes", unpacked_size(archive), 0, MAX_BYTES)
        within("its manifest's size", archive.getinfo(_MANIFEST).file_size, 0, MAX_MANIFEST_BYTES)
        fields = json.loads(_member(archive, _MANIFEST))
        if fields.pop("format") != FORMAT:
            raise FileError("it is not a gr-amcdef model")
        if (version := fields.pop("version")) > FORMAT_VERSION:
            raise FileError(
                f"its format version {version} is newer than this release's {FORMAT_VERSION}; "
                "upgrade gr-amcdef"
            )
        fields.update(classes=tuple(fields["classes"]), mask=tuple(fields["mask"]))
        manifest = Manifest(**fields)
        names = [name for role in manifest.networks for name in manifest.members(role)]
        return manifest, {name: _member(archive, name) for name in names}
