"""The block definitions, through GNU Radio Companion's own compiler."""

import inspect
import json
import re
import subprocess
import sys

import pytest
import yaml
from companion import PATIENCE_S, flowgraph, grcc, running, wait_for_window
from conftest import COMMAND, ROOT, command
from gnuradio import amcdef
from gnuradio.amcdef.attacks.settings import ATTACKS, THREATS
from gnuradio.amcdef.model.model import ENGINES, shipped_models

DEFINITIONS = {
    path.name.removeprefix("amcdef_").removesuffix(".block.yml"): yaml.safe_load(path.read_text())
    for path in sorted((ROOT / "grc").glob("*.block.yml"))
}
CHOICES = {
    "attack": ATTACKS,
    "engine": ENGINES,
    "model": [*shipped_models(), "file"],
    "threat": THREATS,
}
PYTHON_ONLY = {"writers"}
LIVE_DEFAULTS = {
    "report_interval_s"
}  # Companion's flowgraphs seldom end, so they report as they go


def output_of(environment, path):
    status, log = grcc(environment, path.parent, path)
    assert status == 0, log
    program = [sys.executable, path.with_suffix(".py")]
    done = subprocess.run(program, env=environment, capture_output=True, timeout=PATIENCE_S)
    assert done.returncode == 0 and b"rror" not in done.stderr, done.stderr
    return [json.loads(line) for line in done.stdout.splitlines()]


def test_every_block_has_a_definition():
    assert set(DEFINITIONS) == set(amcdef._BLOCKS)


@pytest.mark.parametrize("name", DEFINITIONS)
def test_parameters_and_ports_are_documented_with_units(name):
    definition = DEFINITIONS[name]
    for part in ("parameters", "inputs", "outputs"):
        for entry in definition.get(part, []):
            assert f"  {entry.get('label') or entry['id']}: " in definition["documentation"]
    for parameter in definition["parameters"]:
        if re.search("_(hz|db|s)$|rate$", parameter["id"]):
            assert re.search(r"\((Hz|Bd|dB|dBFS|s)\)$", parameter["label"])
        if parameter["id"] in CHOICES:
            assert set(parameter["options"]) == set(CHOICES[parameter["id"]])


@pytest.mark.parametrize("name", DEFINITIONS)
def test_the_definition_follows_the_python_block(name):
    definition, block = DEFINITIONS[name], getattr(amcdef, name)
    arguments = dict(inspect.signature(block.__init__).parameters)
    named = {key for key, a in arguments.items() if a.kind != a.VAR_KEYWORD} - {"self"}
    passed = set(re.findall(r"^    (\w+)=", definition["templates"]["make"], re.MULTILINE))
    assert named - PYTHON_ONLY <= passed
    assert passed <= named or len(named) + 1 < len(arguments)

    for parameter in definition["parameters"]:
        if parameter["id"] in named - LIVE_DEFAULTS:
            value, default = parameter["default"], arguments[parameter["id"]].default
            if parameter["dtype"] in ("raw", "real", "int", "bool"):
                value = eval(value, {"amcdef": amcdef})
            unset = default in (None, inspect.Parameter.empty) and (not value or value == "auto")
            assert value == default or unset, parameter["id"]

    setters = {key for key in vars(block) if key.removeprefix("set_") in named - {key}}
    called = re.findall(r"\.(set_\w+)", " ".join(definition["templates"].get("callbacks", [])))
    assert set(called) == setters


def test_the_separate_blocks_compile_and_run(tmp_path, headless):
    paper = {"model": "paper"}
    simulated = {"profile": "rml2016", "snr_db": "14"}
    blocks = {
        "source": ("amcdef_rml_source", simulated | {"samples": "12800", "channel": "False"}),
        "channel": ("amcdef_rml_channel", simulated),
        "slicer": ("amcdef_frame_slicer", {}),
        "injector": (
            "amcdef_perturbation_injector",
            paper
            | {
                "attack": "fgsm",
                "psr_db": "-10",
                "threat": "static",
                "duty_cycle": "0.5",
                "period": "100",
            },
        ),
        "detector": ("amcdef_attack_detector", paper),
        "pruner": ("amcdef_shapley_pruner", paper),
        "classifier": ("amcdef_amc_classifier", paper | {"routed": "True"}),
        "sink": (
            "amcdef_decision_sink",
            paper | {"scores": "True", "output_format": "json", "report_interval_s": "0"},
        ),
    }
    connections = [
        *("source 0 channel 0", "channel 0 slicer 0", "slicer 0 injector 0"),
        *("injector 0 detector 0", "injector 0 pruner 0", "injector 0 classifier 0"),
        *(
            "detector 0 classifier 1",
            "pruner 0 classifier 2",
            "classifier 0 sink 0",
            "detector 0 sink 1",
        ),
    ]
    records = output_of(headless, flowgraph(tmp_path, blocks, connections))
    assert [(r["label"], r["attacked"]) for r in records] == [
        ("QPSK", True),
        ("QPSK", False),
    ]


def test_awkward_paths_survive(tmp_path, headless):
    folder = tmp_path / 'l\'été "1" ${x} %s \\n'
    folder.mkdir()
    amcdef.simulate("BPSK", 50, 15).tofile(folder / "in.cf32")
    amcdef.load_model("rml").save(folder / "my.amcdef")
    model, results = str(folder / "my.amcdef"), folder / "out.json"
    json_out = {"output_format": "json"}
    blocks = {
        "source": ("amcdef_recording_source", {"path": str(folder / "in.cf32")}),
        "chosen": ("amcdef_defended_receiver", json_out | {"model": "file", "model_file": model}),
        "typed": ("amcdef_defended_receiver", json_out | {"model": model, "path": str(results)}),
    }
    path = flowgraph(tmp_path, blocks, ["source 0 chosen 0", "source 0 typed 0"])
    assert {record["label"] for record in output_of(headless, path)} == {"BPSK"}
    assert '"BPSK"' in results.read_text()


def test_mismatches_are_caught_before_the_run(tmp_path, headless):
    faults = {
        "does not match": ("frame_slicer", {"length": "64"}),
        "Model is a shipped name or": ("shapley_pruner", {"model": "file"}),
        "Window, Read Every and": ("accuracy_meter", {"every": "0"}),
        "Clear At is below Raise At": ("attack_detector", {"clear_at": "0.9"}),
        "Modulations are from": ("rml_source", {"modulations": "QPSK,OOK"}),
        "Target Class is one of": ("perturbation_injector", {"target": "OOK"}),
        "take universal or noise": ("perturbation_injector", {"threat": "over-the-air"}),
        "Pilots needs Routed": ("amc_classifier", {"pilots": "True"}),
        "Hop is None or": ("defended_receiver", {"hop": "0.5"}),
        "Bandwidth is None or": ("tuner", {"bandwidth_hz": "-1"}),
        "File must exist": ("recording_source", {"path": str(tmp_path / "missing.wav")}),
        "in mode: 'no_gui'": ("decision_display", {}),
    }
    blocks = {f"b{i}": (f"amcdef_{kind}", given) for i, (kind, given) in enumerate(faults.values())}
    status, log = grcc(headless, tmp_path, flowgraph(tmp_path, blocks, ["b0 0 b3 0"]))
    assert status != 0
    assert [message for message in faults if message not in log] == []


@pytest.fixture(scope="module")
def failing(tmp_path_factory, headless):
    """Programs in which a block inside a hier block fails while another branch runs for ever."""
    blocks = {
        "source": ("amcdef_rml_source", {}),
        "slicer": ("amcdef_frame_slicer", {}),
        "classifier": ("amcdef_amc_classifier", {}),
        "bad_labels": ("analog_const_source_x", {"type": "short", "const": "999"}),
        "sink": ("amcdef_decision_sink", {"labels": "True"}),
        "other": ("blocks_null_source", {"type": "complex"}),
        "throttle": ("blocks_throttle", {"type": "complex", "samples_per_second": "1e5"}),
        "end": ("blocks_null_sink", {"type": "complex"}),
    }
    connections = [
        *("source 0 slicer 0", "slicer 0 classifier 0", "classifier 0 sink 0"),
        *("bad_labels 0 sink 1", "other 0 throttle 0", "throttle 0 end 0"),
    ]
    kinds = {
        "to_completion": {},
        "prompting": {"run_options": "prompt"},
        "windowed": {"generate_options": "qt_gui"},
    }
    folder = tmp_path_factory.mktemp("failing")
    paths = [flowgraph(folder, blocks, connections, name, **kinds[name]) for name in kinds]
    status, log = grcc(headless, folder, *paths)
    assert status == 0, log
    return folder


@pytest.mark.parametrize("kind", ["to_completion", "prompting", "windowed"])
def test_a_failure_is_shown_and_ends_the_program(failing, kind, request):
    environment = request.getfixturevalue("screen" if kind == "windowed" else "headless")
    pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE}
    with running(sys.executable, failing / f"{kind}.py", env=environment, **pipes) as program:
        if kind == "windowed":
            wait_for_window(environment, "The flowgraph has stopped", program)
        assert program.wait(PATIENCE_S) == 1
        errors = program.stderr.read()
    assert "true labels must be from" in errors and "Traceback" not in errors


def test_a_failure_stops_an_imported_flowgraph_and_spares_its_host(failing, headless):
    host = "from to_completion import to_completion as g; g().run(); print('alive')"
    options = {"cwd": failing, "env": headless, "timeout": PATIENCE_S, "text": True}
    assert subprocess.check_output([sys.executable, "-c", host], **options) == "alive\n"


def test_the_command_opens_an_example_in_companion(tmp_path, screen):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    screen = screen | {"PYTHONUNBUFFERED": "1"}  # or the kill would lose its log
    with running(*COMMAND, "grc", "recording", cwd=tmp_path, env=screen, **pipes) as companion:
        wait_for_window(screen, "recording.grc", companion)
        companion.kill()
        log = companion.stdout.read()
    assert str(ROOT / "grc") in log and "rror" not in log
    assert (tmp_path / "amcdef-examples/recording.wav").exists()


def test_the_command_keeps_an_edited_example_and_names_what_is_wrong(tmp_path, headless):
    options = {"cwd": tmp_path, "env": headless}
    (copies := tmp_path / "amcdef-examples").mkdir()
    original = (ROOT / "examples/adaptation.grc").read_text()
    (copies / "adaptation.grc").write_text(original.replace("Live adaptation from", "Edited"))
    command("grc", "--compile", "adaptation", **options)
    assert "Edited" in (copies / "adaptation.py").read_text()
    assert "examples adaptation, " in command("grc", "--compile", "x", status=2, **options)[1]
    assert "cannot open a display" in command("grc", status=1, **options)[1]
