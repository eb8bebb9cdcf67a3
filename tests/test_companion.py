"""The block definitions, through GNU Radio Companion's own compiler."""

import inspect
import json
import os
import shutil
import subprocess
import sys

import pytest
import yaml
from conftest import ROOT
from gnuradio import amcdef

DEFINITIONS = sorted((ROOT / "grc").glob("*.block.yml"))


def compiled(folder, blocks, connections):
    def entry(name, kind, parameters):
        return {"name": name, "id": kind, "parameters": parameters, "states": {"state": "enabled"}}

    options = {"id": "graph", "generate_options": "no_gui", "run_options": "run"}
    flowgraph = {
        "options": {"parameters": options, "states": {"state": "enabled"}},
        "blocks": [entry(name, *block) for name, block in blocks.items()],
        "connections": [connection.split() for connection in connections],
        "metadata": {"file_format": 1},
    }
    (folder / "graph.grc").write_text(yaml.safe_dump(flowgraph))
    environment = os.environ | {"GRC_BLOCKS_PATH": str(ROOT / "grc"), "HOME": str(folder)}
    grcc = [sys.executable, shutil.which("grcc"), "-o", folder, folder / "graph.grc"]
    done = subprocess.run(grcc, env=environment, capture_output=True, text=True)
    return done.returncode, done.stdout + done.stderr


def output_of(folder):
    done = subprocess.run([sys.executable, folder / "graph.py"], capture_output=True, timeout=120)
    assert done.returncode == 0 and b"rror" not in done.stderr, done.stderr
    return [json.loads(line) for line in done.stdout.splitlines()]


@pytest.mark.parametrize("path", DEFINITIONS, ids=lambda path: path.name)
def test_every_parameter_is_documented_and_every_callback_exists(path):
    definition = yaml.safe_load(path.read_text())
    block = getattr(amcdef, definition["id"].removeprefix("amcdef_"))
    assert all(f"{p['label']}:" in definition["documentation"] for p in definition["parameters"])
    for callback in definition["templates"].get("callbacks", []):
        assert inspect.isfunction(getattr(block, callback.partition("(")[0]))


def test_the_separate_blocks_compile_and_run(tmp_path):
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
    status, log = compiled(tmp_path, blocks, connections)
    assert status == 0, log
    assert [(r["label"], r["attacked"]) for r in output_of(tmp_path)] == [
        ("QPSK", True),
        ("QPSK", False),
    ]


def test_the_receiver_plays_a_recording_with_an_awkward_name(tmp_path):
    path = tmp_path / 'l\'été "1".cf32'
    amcdef.simulate("BPSK", 50, 15).tofile(path)
    blocks = {
        "source": ("amcdef_recording_source", {"path": str(path)}),
        "receiver": ("amcdef_defended_receiver", {"output_format": "json"}),
    }
    status, log = compiled(tmp_path, blocks, ["source 0 receiver 0"])
    assert status == 0, log
    assert {record["label"] for record in output_of(tmp_path)} == {"BPSK"}


def test_a_frame_length_that_is_not_the_models_does_not_compile(tmp_path):
    blocks = {
        "source": ("amcdef_rml_source", {}),
        "slicer": ("amcdef_frame_slicer", {"length": "64"}),
        "classifier": ("amcdef_amc_classifier", {}),
        "sink": ("amcdef_decision_sink", {}),
    }
    status, log = compiled(
        tmp_path, blocks, ["source 0 slicer 0", "slicer 0 classifier 0", "classifier 0 sink 0"]
    )
    assert status != 0 and "does not match" in log
