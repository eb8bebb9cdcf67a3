"""The examples in the manual and in `--help` run, and the manual's links lead somewhere."""

import json
import pickle
import re
import shlex
import shutil

import command_reference
import numpy as np
import pytest
import soundfile
import torch
from conftest import ROOT, command
from gnuradio import amcdef
from gnuradio.amcdef.attacks.settings import ATTACKS, GRADIENT_ATTACKS, NORMS, THREATS
from gnuradio.amcdef.cli import build_parser
from gnuradio.amcdef.constants import MODULATIONS
from gnuradio.amcdef.defenses.augmentations import AUGMENTATIONS
from gnuradio.amcdef.model.compilation import undefended
from gnuradio.amcdef.model.model import ENGINES
from gnuradio.amcdef.networks import ARCHITECTURES
from gnuradio.amcdef.signals.profiles import PROFILES
from gnuradio.amcdef.signals.simulation import SimulatedStream
from scipy.signal import resample_poly

PAGES = sorted([ROOT / "README.md", *ROOT.glob("docs/*.md"), *ROOT.glob("models/*.md")])
COMMANDS = command_reference.commands()
# Added to each example, so that it takes seconds. Other commands' examples are only parsed:
# `reproduce` takes an hour, and `grc` has test_examples.py.
QUICKLY = {
    "run": "",
    "info": "",
    "import": "",
    "generate": "--frames 1",
    "train": "--epochs 1 --device cpu",
    "evaluate": "--classes QPSK,BPSK --frames 1 --attack fgsm --steps 1",
    "explain": "--classes QPSK,BPSK --frames 1 --samples 1",
    "aft": "--detector-frames 200 --detector-epochs 1 --tuning-frames 50 --tuning-epochs 1 "
    "--labelled-frames 4 --shapley-samples 2 --mask-sizes 3 --device cpu",
}
NETWORK = """
import torch

class Net(torch.nn.Linear):
    def __init__(self):
        super().__init__(256, {classes})

    def forward(self, frames):
        return super().forward(frames.flatten(1))
"""


def calls_in(text):
    """The arguments of each line of shell that calls the command, and what stands before it."""
    launcher = r"(?:amcdef|-m gnuradio\.amcdef|apps/(run)_flowgraph\.py)"
    lines = re.findall(rf"^(.*?)(?<![\w~.-]){launcher} (.*)", text.replace("\\\n", " "), re.M)
    for before, app, rest in lines:
        words = shlex.split(f"{app} {rest}".replace("$GENUINE", ""), comments=True)
        if "#" not in before and words:
            yield before, " ".join(words)


def shell_of(pages):
    blocks = (re.findall(r"```sh\n(.*?)```", page.read_text(), re.DOTALL) for page in pages)
    return "".join(block for found in blocks for block in found)


HELP = "\n".join(re.findall(r"^  .*", "\n".join(p.description for p in COMMANDS.values()), re.M))
EXAMPLES = sorted({line for _, line in calls_in(shell_of(PAGES) + HELP)})
# A model card's recipe takes hours. A radio or a socket would be the developer's own.
RUNNABLE = sorted(
    {
        line
        for before, line in calls_in(shell_of(p for p in PAGES if p.parent.name != "models") + HELP)
        if line.split()[0] in QUICKLY
        and not re.search("soapy:|zmq:|--publish|torchrun", before + line)
    }
)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_examples_run_and_links_resolve(page, capsys):
    text = page.read_text()
    for example in re.findall(r"```python\n(.*?)```", text, re.DOTALL):
        exec(example, {})
        assert capsys.readouterr().out
    for path, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", text):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [heading.lower().replace(" ", "-") for heading in headings], anchor


def test_the_reference_is_the_parsers():
    assert command_reference.PAGE.read_text() == command_reference.page(), (
        "run `python tests/command_reference.py`"
    )


@pytest.mark.parametrize("name", COMMANDS)
def test_help_describes_every_argument_and_states_no_default_twice(name):
    for action in COMMANDS[name]._actions:
        assert action.help, action.dest
        assert COMMANDS[name]._get_formatter()._expand_help(action).count("(default") <= 1


@pytest.mark.parametrize(
    ("name", "option", "choices"),
    [
        ("run", "--attack", ATTACKS),
        ("run", "--threat", THREATS),
        ("run", "--norm", NORMS),
        ("run", "--engine", ENGINES),
        ("generate", "--profile", PROFILES),
        ("train", "--network", ARCHITECTURES),
        ("train", "--augment", AUGMENTATIONS),
        ("aft", "--attack", GRADIENT_ATTACKS),
        ("evaluate", "--attack", ATTACKS),
        ("evaluate", "--threat", THREATS),
    ],
)
def test_help_names_every_choice(name, option, choices):
    assert set(choices) <= set(
        re.findall(r"[\w-]+", COMMANDS[name]._option_string_actions[option].help)
    )


def test_every_shell_example_parses():
    for line in EXAMPLES:
        build_parser().parse_args(line.split())
    assert {line.split()[0] for line in EXAMPLES} == set(COMMANDS)
    assert {line.split()[0] for line in RUNNABLE} == set(QUICKLY)


def write_recordings(folder):
    """QPSK of 40 kBd, 200 kHz above the middle of 1 MS/s, in each format that the examples name."""
    count = 1 << 16
    narrow = resample_poly(SimulatedStream(["QPSK"], 30).read(count // 3)[0], 25, 8)[:count]
    noise = np.random.default_rng(0).normal(0, 0.02, 2 * count).view(complex)
    samples = (0.25 * narrow * np.exp(0.4j * np.pi * np.arange(count)) + noise).astype(np.complex64)
    pairs = samples.view(np.float32).reshape(-1, 2)
    for name in ("capture.cf32", "capture.sigmf-data"):
        samples.tofile(folder / name)
    about = {"core:datatype": "cf32_le", "core:version": "1.0.0", "core:sample_rate": 1e6}
    metadata = {"global": about, "captures": [{"core:sample_start": 0}], "annotations": []}
    (folder / "capture.sigmf-meta").write_text(json.dumps(metadata))
    soundfile.write(folder / "capture.wav", pairs, 48_000)
    np.rint(pairs * 2**14).astype("<i2").tofile(folder / "capture.bin")
    np.rint(pairs * 100 + 127.5).astype("u1").tofile(folder / "g001_433.92M_250k.cu8")


def write_data_set(folder):
    frames = {
        (name, snr): amcdef.simulate(name, 10, snr, profile="rml2016", seed=snr)
        for name in MODULATIONS
        for snr in (10, 18)
    }
    planes = {key: np.stack([x.real, x.imag], axis=1) for key, x in frames.items()}
    (folder / "RML2016.10a_dict.pkl").write_bytes(pickle.dumps(planes))


def write_users_network(folder, classes):
    source, names = NETWORK.format(classes=classes), {}
    (folder / "net.py").write_text(source)
    exec(source, names)
    torch.save((network := names["Net"]()).state_dict(), folder / "net.pt")
    torch.onnx.export(network, (torch.ones(1, 2, 128),), folder / "net.onnx", dynamo=False)


@pytest.fixture(scope="module")
def files(tmp_path_factory, rml):
    folder = tmp_path_factory.mktemp("examples")
    write_recordings(folder)
    write_data_set(folder)
    shutil.copytree(ROOT / "examples", folder / "examples")
    undefended(rml).save(folder / "my.amcdef")
    rml.save(folder / "defended.amcdef")
    return folder


@pytest.mark.parametrize("line", RUNNABLE)
def test_shell_examples_run(cli, files, tmp_path, line):
    shutil.copytree(files, tmp_path, dirs_exist_ok=True)
    name, *_ = words = f"{line} {QUICKLY[line.split()[0]]}".split()
    options = build_parser().parse_args(words)
    if name == "import":
        write_users_network(tmp_path, len(options.classes))
    if name == "train" and not options.data:
        words += ["--frames-per-epoch", 100]
    if name == "run" and options.attack:
        words += ["--dwell", 1280]
    if "-" in words:
        out, _ = command(*words, input=(files / "g001_433.92M_250k.cu8").read_bytes())
    else:
        out, _ = cli(*words)
    assert out
    if output := getattr(options, "output", None):
        assert (tmp_path / output).exists()
    elif name == "run" and not (options.model or options.attack):
        assert "QPSK" in out
