"""Runs a compiled Qt example as Companion would, and plays a user's part in its window.

Usage: drive_example.py NAME [its arguments]. A part yields each thing that it waits to see.
"""

import importlib
import os
import sys

from PyQt5 import QtCore, QtWidgets

sys.path.insert(0, os.getcwd())


def shown(window):
    panel = window.display.widget
    return panel.headline.text(), panel.verdict.text()


def accuracy(meter):
    return meter._readings[-1]


def lab(window):
    def defence_gains():
        return accuracy(window.with_defence) - accuracy(window.without_defence)

    yield lambda: shown(window) == ("QPSK", "Attack detected") and defence_gains() > 50
    bars = window.class_bars.widget.rows
    yield lambda: max(bars, key=lambda row: row[1].value())[0].text() == "QPSK"
    plots = ("constellation", "spectrum", "waveform", "scores", "values", "accuracy")
    yield lambda: all(getattr(window, plot).nitems_read(0) for plot in plots)
    # A control would lag by whatever is queued behind it.
    assert window.source.nitems_written(0) / 128 - window.injector.nitems_read(0) < 100

    window.set_snr_db(float("nan"))
    window.set_psr_db(1000)
    window.findChild(QtWidgets.QCheckBox).click()
    window._modulation_combo_box.setCurrentText("GFSK")
    yield (
        lambda: (
            shown(window) == ("GFSK", "No attack detected") and accuracy(window.with_defence) > 90
        )
    )

    window._modulation_combo_box.setCurrentText("QPSK")
    window._attack_combo_box.setCurrentText("PGD")
    window._threat_combo_box.setCurrentText("knows the defence")
    window.findChild(QtWidgets.QCheckBox).click()
    yield lambda: accuracy(window.with_defence) < 30 and shown(window)[1] == "No attack detected"


def adaptation(window):
    window.throttle.set_sample_rate(1e6)
    yield lambda: accuracy(window.adapting) > 90
    window.findChild(QtWidgets.QCheckBox).click()
    yield lambda: "Adapting" in window.display.widget.status
    window.throttle.set_sample_rate(50)  # leaves the processor to the job
    yield lambda: "Adapted" in window.display.widget.status
    window.throttle.set_sample_rate(1e6)
    yield lambda: accuracy(window.adapting) > accuracy(window.fixed) + 15


def labels(window):
    return set(shown(window)[0].split(" + "))


def recording(window):
    yield lambda: len(labels(window)) == 2 and "QPSK" in labels(window)
    assert labels(window) - {"QPSK"} <= {"FSK", "GFSK"}
    yield lambda: window.waterfall.nitems_read(0)


def monitor(window):
    def frequencies():
        table = window.display.widget.table
        return [table.item(row, 3).text() for row in range(table.rowCount())]

    yield from recording(window)
    window.set_frequency_mhz(-1)
    window._frequency_mhz_win.d_widget.setValue(144)
    yield lambda: any(
        text.startswith("143.98") or text.startswith("143.99") for text in frequencies()
    )


def main(name):
    example = importlib.import_module(name)

    class Driven(getattr(example, name)):
        def show(self):
            super().show()
            self.part, self.awaited = globals()[name](self), lambda: True
            self.ticker = QtCore.QTimer(self, interval=50, timeout=self.tick)
            self.ticker.start()

        def tick(self):
            if self.awaited():
                self.awaited = next(self.part, None)
                if self.awaited is None:
                    self.ticker.stop()
                    print("played", flush=True)
                    self.close()
                else:
                    print("waiting at line", self.part.gi_frame.f_lineno, flush=True)

    example.main(Driven)


if __name__ == "__main__":
    main(sys.argv.pop(1))
