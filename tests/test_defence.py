"""`amcdef aft`, and live adaptation."""

import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from flowgraphs import listen
from gnuradio import amcdef, blocks, gr
from gnuradio.amcdef.defenses import adaptation
from gnuradio.amcdef.defenses.adaptation import Adapter
from gnuradio.amcdef.defenses.shap_aft import AftSettings, defend
from gnuradio.amcdef.model.compilation import revised
from gnuradio.amcdef.training.data import generate
from gnuradio.amcdef.training.provenance import data_like

QUICK = {"shapley_samples": 8, "labelled_frames": 100, "tuning_frames": 1000, "tuning_epochs": 3}


def under_attack(model, data, **options):
    options = {"psr_db": -10, "threat": "static"} | options
    return data.with_frames(amcdef.perturb(model, data.frames, data.names, **options))


@pytest.fixture(scope="module")
def defended(plain):
    settings = AftSettings(mask_sizes=(0, 4), detector_frames=6000, detector_epochs=4, **QUICK)
    return defend(plain, data_like(plain, None, 0), settings)


@pytest.fixture(scope="module")
def pilots(plain):
    data = under_attack(plain, generate(plain.classes, [25], 150, seed=5), psr_db=-8)
    return data[np.random.default_rng(0).permutation(len(data))]


@pytest.fixture(scope="module")
def helpless(plain, defended):
    """A detector, and a tuned classifier that has learnt nothing yet."""
    return revised(defended, {"tuned": plain.network()}, mask=())


def finished_job(model, pilots, **options):
    adapter = Adapter(model, len(pilots), shapley_samples=4, epochs=3, **options)
    adapter.observe(pilots.frames, pilots.names, model.classify(pilots.frames).probabilities)
    adapter.wait()
    return adapter, [report["event"] for report in adapter.advance()]


def test_the_defence_recovers_accuracy_under_a_static_attack(plain, defended, labelled):
    attacked = under_attack(plain, labelled)
    assert defended.accuracy(attacked) > plain.accuracy(attacked) + 0.25
    assert defended.accuracy(labelled) > plain.accuracy(labelled) - 0.05


def test_the_mask_is_the_one_that_validation_preferred(defended):
    scores = defended.manifest.recipe["defence_outcome"]["validation_accuracy"]
    assert len(scores) == 2 and scores[f"m={len(defended.mask)}"] == max(scores.values())


def test_false_alarms_stay_near_the_chosen_rate(defended):
    flags = defended.classify(
        generate(defended.classes, range(10, 31, 4), 200, seed=8).frames
    ).attacked
    assert 0.002 < flags.mean() < 0.04


@pytest.mark.parametrize("name", ["rml", "paper"])
@pytest.mark.parametrize("snr_db", [-15, 0, 12, 30])
def test_shipped_detectors_ignore_low_snr_and_fading(name, snr_db):
    frames = generate(amcdef.SIMULATED_CLASSES, [snr_db], 50, seed=8).frames
    assert amcdef.load_model(name).classify(frames).attacked.mean() < 0.06


def test_the_command_takes_recordings_and_every_attack(cli, plain, pilots, tmp_path):
    plain.save("plain.amcdef")
    pilots.save("recorded.npz")
    sizes = "--detector-frames 400 --detector-epochs 1 --tuning-frames 80 --tuning-epochs 1"
    sizes += " --shapley-samples 2"
    choices = (
        "--attack fgsm,bim,pgd,cw --psr -10 --mask-sizes 3 --choose-by adaptive --adaptive-rounds 1"
    )
    out, _ = cli(
        "aft",
        "plain.amcdef",
        "out.amcdef",
        "--recorded",
        "recorded.npz",
        *f"{sizes} {choices}".split(),
    )
    assert "False alarms" in out and "none:" in out and not list(tmp_path.glob("*.checkpoint"))
    assert (
        amcdef.load_model("out.amcdef").members["classifier.onnx"]
        == plain.members["classifier.onnx"]
    )


def test_a_better_candidate_is_accepted_and_saved(helpless, pilots, tmp_path):
    adapter, events = finished_job(helpless, pilots, mask_size=4, save_to=tmp_path / "new.amcdef")
    assert events == ["started", "accepted"] and len(adapter.model.mask) == 4
    assert amcdef.load_model(tmp_path / "new.amcdef").digest == adapter.model.digest


def test_a_worse_candidate_is_rejected(defended, helpless, pilots, monkeypatch):
    monkeypatch.setattr(Adapter, "_candidate", lambda *_: helpless)
    adapter, events = finished_job(defended, pilots, trigger_accuracy=1)
    assert events == ["started", "rejected"] and adapter.model is defended


def test_a_failed_job_leaves_the_old_model(helpless, pilots, monkeypatch):
    monkeypatch.setattr(adaptation, "fine_tune", lambda *_: 1 / 0)
    adapter, events = finished_job(helpless, pilots)
    assert events == ["started", "failed"] and adapter.model is helpless


def test_good_pilots_start_no_job(helpless, labelled):
    assert finished_job(helpless, labelled, trigger_accuracy=0.6)[1] == []


def test_the_receiver_swaps_between_two_frames_and_drops_none(helpless, pilots, tmp_path):
    options = {
        "pilot_frames": 600,
        "mask_size": 4,
        "shapley_samples": 4,
        "epochs": 3,
        "trigger_accuracy": 0.4,
    }
    receiver = amcdef.defended_receiver(
        helpless,
        output_format="none",
        stream_outputs=True,
        pilots=True,
        label_classes=pilots.classes,
        **options,
    )
    graph, sink, throttle = gr.top_block(), blocks.vector_sink_f(4), blocks.throttle(8, 300e3)
    graph.connect(blocks.vector_source_c(pilots.frames.ravel(), True), throttle, receiver, sink)
    graph.connect(blocks.vector_source_s(pilots.labels.repeat(128).tolist(), True), (receiver, 1))
    reports = listen(graph, receiver, "adaptation")
    graph.start()
    deadline = time.monotonic() + 120
    while len(reports()) < 2 and time.monotonic() < deadline:
        time.sleep(0.1)
    time.sleep(0.5)
    graph.stop()
    graph.wait()
    receiver.save_model(tmp_path / "new.amcdef")

    (_, accepted), found = reports(), np.float32(sink.data()).reshape(-1, 4)
    rows, swap = np.arange(len(found)) % 600, accepted["frame"]
    assert accepted["event"] == "accepted" and 600 <= swap < len(found)
    old, new = (
        m.classify(pilots.frames).probabilities
        for m in (helpless, amcdef.load_model(tmp_path / "new.amcdef"))
    )
    assert np.array_equal(found[:swap], old[rows[:swap]]) and np.array_equal(
        found[swap:], new[rows[swap:]]
    )
    assert np.mean(new.argmax(1) == pilots.labels) > np.mean(old.argmax(1) == pilots.labels) + 0.3


def test_pilots_of_a_class_that_the_model_lacks_are_ignored(helpless, pilots):
    adapter = Adapter(helpless, 100, trigger_accuracy=1)
    adapter.observe(pilots.frames, np.full(len(pilots), "OFDM"), helpless.route(pilots.frames))
    assert adapter.advance() == []


def test_frames_that_a_defence_learnt_from_are_never_tested(cli, plain):
    generate(["QPSK", "BPSK"], [20], 100).save("set.npz")
    data = data_like(plain, "set.npz", 3)
    model = revised(plain, {}, recipe=plain.manifest.recipe | {"defence_data": data.describe()})
    assert data_like(model, "set.npz", 4).test().fingerprint() == data.test().fingerprint()
    model.save("m.amcdef")
    out, _ = cli("evaluate", "m.amcdef", "--data", "set.npz", "--attack", "noise", "--psr", -9)
    assert "the test part of set.npz" in out


def test_a_model_of_a_scenario_finds_its_stand_in_again(plain):
    from gnuradio.amcdef.training.scenarios import scenario_data

    data = scenario_data("II", classes=plain.classes, seed=2)
    again = data_like(revised(plain, {}, recipe={"data": data.describe()}), None, 0)
    assert again.test().fingerprint() == data.test().fingerprint()


def test_compiling_a_model_does_not_disturb_an_attack_in_another_thread(plain, labelled):
    with ThreadPoolExecutor(1) as pool:
        job = pool.submit(
            lambda: [revised(plain, {"classifier": plain.network()}) for _ in range(4)]
        )
        while not job.done():
            amcdef.perturb(plain, labelled.frames[:8], attack="bim")
    assert {model.digest for model in job.result()} == {plain.digest}
