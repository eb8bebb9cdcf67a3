#!/usr/bin/env python3
"""Live adaptation: accuracy falls when an attack starts, and recovers once the receiver has
learnt from its pilots. Draws the run to the picture that is named as the argument.

The receiver's defence was made against weaker attacks than the one that starts here.
"""

import sys
import time

import numpy as np
import pmt
from gnuradio import amcdef, blocks, gr
from matplotlib.figure import Figure

FRAMES_PER_SECOND = 400
ATTACK_FROM_S, FRAMES_AFTER_SWAP, LONGEST_S = 10, 6000, 300
SIGNALS = "BPSK,QPSK,8PSK,PAM4,QAM16,QAM64,GFSK,CPFSK"


def main(picture: str) -> None:
    model, graph = amcdef.load_model("paper"), gr.top_block()
    source = amcdef.rml_source(SIGNALS, 14, "rml2016", dwell=25 * 128)
    throttle = blocks.throttle(gr.sizeof_gr_complex * 128, FRAMES_PER_SECOND)
    throttle.set_max_noutput_items(100)
    slicer = amcdef.frame_slicer(labels=True)
    injector = amcdef.perturbation_injector(model, "fgsm", -4, threat="static", enabled=False)
    classifier = amcdef.amc_classifier(model, pilots=True)
    given, truth = blocks.vector_sink_f(len(model.classes)), blocks.vector_sink_s()
    reports = blocks.message_debug()
    graph.connect(source, slicer, throttle, injector, classifier, given)
    graph.connect((source, 1), (slicer, 1))
    graph.connect((slicer, 1), (classifier, 1))
    graph.connect((slicer, 1), truth)
    graph.msg_connect(classifier, "adaptation", reports, "store")

    graph.start()
    time.sleep(ATTACK_FROM_S)
    injector.set_enabled(True)
    events, end = [{"event": "attack", "frame": injector.nitems_written(0)}], np.inf
    deadline = time.monotonic() + LONGEST_S
    while classifier.nitems_written(0) < end and time.monotonic() < deadline:
        time.sleep(0.5)
        if error := injector.error or classifier.error:
            raise error
        for index in range(len(events) - 1, reports.num_messages()):
            events.append(pmt.to_python(reports.get_message(index)))
            print(events[-1], flush=True)
            if events[-1]["event"] == "accepted":
                end = min(end, events[-1]["frame"] + FRAMES_AFTER_SWAP)
    graph.stop()
    graph.wait()

    labels = np.array(model.classes)[np.reshape(given.data(), (-1, len(model.classes))).argmax(1)]
    right = labels == np.array(amcdef.SIMULATED_CLASSES)[truth.data()[: len(labels)]]
    each_second = right[: len(right) - len(right) % FRAMES_PER_SECOND].reshape(
        -1, FRAMES_PER_SECOND
    )
    figure = Figure((7, 2.8), layout="constrained")
    axes = figure.subplots()
    axes.plot(np.arange(len(each_second)) + 0.5, 100 * each_second.mean(axis=1))
    axes.set(xlabel="Seconds", ylabel="Accuracy (%)", ylim=(0, 102))
    for event in events:
        axes.axvline(event["frame"] / FRAMES_PER_SECOND, color="grey", linestyle=":")
        axes.text(event["frame"] / FRAMES_PER_SECOND, 3, f" {event['event']}")
    figure.savefig(picture, dpi=110)


if __name__ == "__main__":
    main(sys.argv[1] if len(sys.argv) > 1 else "adaptation.png")
