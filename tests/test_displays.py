"""What the lab is built from: the meter, the displays, and live changes."""

import subprocess
import sys

import numpy as np
import pytest
from flowgraphs import through
from gnuradio import amcdef
from gnuradio.amcdef.blocks import companion
from gnuradio.amcdef.blocks.recent import RecentSignals
from gnuradio.amcdef.formats.records import Decision


@pytest.mark.parametrize("chunk", [None, 7])
def test_the_meter_counts_the_last_labelled_frames(rml, chunk):
    given = np.eye(len(rml.classes), dtype=np.float32)[[0] * 12]
    truth = np.int16([-1, -1, 0, 0, 1, 1, -1, 1, 0, -1, 0, 0])
    meter = amcdef.accuracy_meter(rml, 4, every=2, history=2, label_classes=rml.classes)
    readings, _ = through(meter, given, truth, chunk=chunk)
    assert readings.reshape(-1, 2).T.tolist() == [[0, 0, 100, 50, 25, 25], [0, 100, 50, 25, 25, 75]]


def test_an_undefended_classifier_is_the_base_network(paper):
    frames = amcdef.simulate("QPSK", 40, 14, profile="rml2016")
    attacked = amcdef.perturb(paper, frames, "QPSK", attack="fgsm", psr_db=-12, threat="static")
    alone, _ = through(amcdef.amc_classifier(paper, defended=False), attacked)
    np.testing.assert_array_equal(alone, paper.route(attacked))
    assert not np.allclose(alone, paper.classify(attacked).probabilities, atol=0.5)


def decision(label, frequency_hz=None, bandwidth_hz=None):
    return Decision(0, 1, label, 1, False, 1, 0, None, frequency_hz, bandwidth_hz=bandwidth_hz)


def test_signals_are_current_until_replaced_or_lapsed():
    signals = RecentSignals(hold_s=3)

    def labels_at(now):
        return [[d.label for d in group] for group in signals.at(now)]

    for now, heard in enumerate([("GFSK", 20e3, 5e3), ("QPSK", 0, 8e3), ("QPSK", 1e3, 8e3)]):
        signals.add(decision(*heard), now)
    assert labels_at(2) == [["QPSK", "GFSK"], []]
    assert labels_at(4) == [["QPSK"], ["GFSK"]]
    signals.add(decision("BPSK", 0, 8e3), 4)
    assert labels_at(4) == [["BPSK"], ["QPSK", "GFSK"]]
    signals.add(decision("noise"), 5)
    assert labels_at(5) == [["noise"], ["BPSK", "QPSK", "GFSK"]]


def test_a_bad_live_value_is_reported_and_changes_nothing(capsys):
    source, injector = amcdef.rml_source("BPSK"), amcdef.perturbation_injector(threat="static")
    schedule = injector.injection.schedule
    bad = {
        source.set_modulations: ("OOK", "", 5),
        source.set_snr_db: (float("inf"), "ten"),
        amcdef.frame_slicer().set_squelch_db: (float("nan"), "loud"),
        injector.set_attack: ("hammer", None),
        injector.set_target: ("OOK",),
        injector.set_threat: ("transfer", "over-the-air"),
        injector.set_duty_cycle: (2,),
    }
    for setter, values in bad.items():
        for value in values:
            companion.change(setter, value)
            assert f"{setter.__name__} ignored {value!r}" in capsys.readouterr().err
    assert (injector.injection.schedule, injector.injection.threat) == (schedule, "static")


SHOW_MARKUP = """
import pmt
from PyQt5 import QtCore, QtWidgets
from gnuradio import amcdef
from gnuradio.amcdef.formats.records import Decision
app = QtWidgets.QApplication([])
display = amcdef.decision_display(hold_s=1000)
display.handle_decision(pmt.intern("nonsense"))
fields = Decision(0, 1, "<b>x</b>", 0.5, True, 1, 1, None, 433.92e6, bandwidth_hz=12345)._asdict()
display.handle_decision(pmt.to_pmt(fields))
panel = display.widget
panel.redraw()
assert panel.headline.textFormat() == QtCore.Qt.PlainText
print(panel.headline.text(), *(panel.table.item(0, i).text() for i in range(1, 5)), sep="|")
"""


def test_the_display_shows_text_as_text_and_survives_nonsense(screen):
    program = [sys.executable, "-c", SHOW_MARKUP]
    done = subprocess.run(program, env=screen, capture_output=True, text=True)
    assert done.stdout == "<b>x</b>|50%|ATTACK|433.92 MHz|12.3 kHz\n", done.stderr
    assert "ignored a message" in done.stderr
