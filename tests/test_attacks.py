import foolbox
import numpy as np
import pmt
import pytest
import torch
from flowgraphs import collect, run, through
from gnuradio import amcdef, gr
from gnuradio.amcdef.attacks.settings import ATTACKS, attack_named
from gnuradio.amcdef.defenses.adversarial import attack_batch
from gnuradio.amcdef.networks import build_network
from gnuradio.amcdef.training.data import generate
from hypothesis import given
from hypothesis import strategies as st

ROUNDING_DB = 1e-3
QUICK = {"steps": 3, "searches": 1}


def planes(frames):
    return torch.from_numpy(np.stack([frames.real, frames.imag], axis=1))


def accuracy(model, data, **options):
    return model.accuracy(
        data.with_frames(amcdef.perturb(model, data.frames, data.names, **options))
    )


def foolbox_run(model, data, attack, epsilon, bound=100, target=None):
    victim = foolbox.PyTorchModel(model.torch_module(), bounds=(-bound, bound))
    labels = torch.from_numpy(data.labels)
    if target:
        labels = foolbox.TargetedMisclassification(labels * 0 + model.classes.index(target))
    found = attack(victim, planes(data.frames), labels, epsilons=epsilon)[1].numpy()
    return found[:, 0] + 1j * found[:, 1]


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ({"attack": "fgsm"}, foolbox.attacks.FGSM()),
        ({"attack": "bim"}, foolbox.attacks.LinfBasicIterativeAttack()),
        ({"attack": "bim", "target": "QPSK"}, foolbox.attacks.LinfBasicIterativeAttack()),
        ({"norm": "linf"}, foolbox.attacks.LinfPGD(rel_stepsize=0.3, steps=5, random_start=False)),
        ({"norm": "l2"}, foolbox.attacks.L2PGD(rel_stepsize=0.3, steps=5, random_start=False)),
    ],
)
def test_steps_match_foolbox(paper, ours, theirs):
    # A smooth network at low SNR: Foolbox's cross-entropy loses its gradient when a model is sure.
    from gnuradio.amcdef.model.compilation import undefended

    model, data = undefended(paper), generate(paper.classes, [-5], 2, profile="rml2016")
    epsilon = 1e-3 if ours.get("norm") == "l2" else 1e-4
    if "attack" not in ours:
        ours = ours | {"steps": 5, "step_size": 0.3, "random_start": 0, "keep_best": False}
    found = amcdef.perturb(model, data.frames, data.names, epsilon=epsilon, **ours)
    expected = foolbox_run(model, data, theirs, epsilon, target=ours.get("target"))
    assert np.mean(np.abs(found - expected) < epsilon / 1000) > 0.99


def test_cw_beats_foolbox_at_equal_iterations(plain, labelled):
    data = labelled[::4]
    theirs = foolbox.attacks.L2CarliniWagnerAttack(
        4, 25, stepsize=0.005, initial_const=1, abort_early=False
    )
    expected = foolbox_run(plain, data, theirs, None, bound=4)
    found = amcdef.perturb(
        plain, data.frames, data.names, attack="cw", psr_db=20, searches=4, steps=25
    )
    won, they_won = (plain.classify(frames).labels != data.names for frames in (found, expected))
    assert won.sum() >= they_won.sum() > len(data) / 2
    sizes = [
        np.linalg.norm(frames - data.frames, axis=1)[won & they_won] for frames in (found, expected)
    ]
    assert sizes[0].mean() <= sizes[1].mean()


@pytest.mark.parametrize("name", ATTACKS)
@given(psr_db=st.floats(-40, 5), norm=st.sampled_from(["linf", "l2"]), in_band=st.booleans())
def test_the_budget_holds_for_every_frame(plain, labelled, name, psr_db, norm, in_band):
    frames = labelled.frames[::16] * np.float32(10.0 ** np.arange(-4, 4))[:, None]
    options = {} if name == "fgsm" else QUICK
    found = amcdef.perturb(
        plain, frames, attack=name, psr_db=psr_db, norm=norm, in_band=in_band, **options
    )
    assert found.dtype == np.complex64
    assert amcdef.measure_psr(frames, found).max() <= psr_db + ROUNDING_DB
    if norm == "linf":
        bound = np.sqrt(10 ** (psr_db / 10) / 2 * np.mean(np.abs(frames) ** 2, axis=1))
        assert (np.abs((found - frames).view(np.float32)).max(axis=1) <= bound * 1.0002).all()


@pytest.mark.parametrize("name", ATTACKS)
def test_zero_strength_and_unusable_frames_are_left_alone(plain, labelled, name):
    frames = labelled.frames[:4].copy()
    assert np.array_equal(amcdef.perturb(plain, frames, attack=name, epsilon=0), frames)
    frames[0], frames[1, 3] = 0, np.nan
    found = amcdef.perturb(plain, frames, attack=name, steps=1)
    assert np.array_equal(found[:2], frames[:2], equal_nan=True) and np.isfinite(found[2:]).all()
    assert amcdef.perturb(plain, frames[:0], attack=name).shape == (0, 128)


def test_attacks_rank_as_they_should(plain, labelled):
    found = {
        name: accuracy(plain, labelled, attack=name, psr_db=-12)
        for name in ("noise", "fgsm", "pgd")
    }
    assert found["noise"] > found["fgsm"] + 0.2 and found["fgsm"] >= found["pgd"]
    assert accuracy(plain, labelled, attack="square", psr_db=-12, steps=200) < found["noise"] - 0.2


def test_a_targeted_attack_reaches_its_target(plain, labelled):
    found = amcdef.perturb(plain, labelled.frames, target="QAM16", psr_db=-3)
    assert np.mean(plain.classify(found).labels == "QAM16") > 0.9


def test_the_universal_perturbation_beats_noise_over_the_air(plain, labelled):
    options = {"psr_db": -6, "threat": "over-the-air"}
    universal = accuracy(plain, labelled, attack="universal", steps=100, **options)
    assert universal < accuracy(plain, labelled, attack="noise", **options) - 0.1


@pytest.mark.parametrize("norm", ["linf", "l2"])
def test_in_band_power_stays_in_the_band(plain, norm):
    frames = amcdef.simulate("QPSK", 50, 15)
    change = amcdef.perturb(plain, frames, "QPSK", norm=norm, in_band=True) - frames
    power = np.abs(np.fft.fft(change)) ** 2
    assert power[:, np.abs(np.fft.fftfreq(128)) > 0.125].sum() < 1e-3 * power.sum()


def test_seeds_repeat_and_differ(plain, labelled):
    first, again, other = (
        amcdef.perturb(plain, labelled.frames, steps=2, seed=s) for s in (1, 1, 2)
    )
    assert np.array_equal(first, again) and not np.array_equal(first, other)


def test_an_attack_changes_no_weight_or_statistic():
    network = build_network("shap-aft", 3, 64).train()
    before = {name: value.clone() for name, value in network.state_dict().items()}
    attack_batch(network, torch.randn(6, 2, 64), torch.eye(3).repeat(2, 1), attack_named("bim"))
    assert all(torch.equal(value, before[name]) for name, value in network.state_dict().items())
    assert network.training and all(
        p.requires_grad and p.grad is None for p in network.parameters()
    )


@pytest.mark.parametrize(("epsilon", "psr_db"), [(0.025, -12), (0.1, 0)])
def test_the_preset_has_the_papers_strength(paper, epsilon, psr_db):
    frames = generate(paper.classes, [12], 3, profile="rml2016").frames
    found = amcdef.perturb(paper, frames, preset="shap-aft", epsilon=epsilon, threat="static")
    assert amcdef.measure_psr(frames, found).mean() == pytest.approx(psr_db, abs=1)


def test_knowing_the_defence_defeats_it(paper):
    data = generate(["QPSK", "8PSK", "QAM16", "PAM4"], [14], 10, profile="rml2016")
    assert accuracy(paper, data, threat="adaptive") < accuracy(paper, data, threat="static") - 0.3


def test_transfer_attacks_the_surrogate(plain, rml, labelled):
    moved = amcdef.perturb(
        rml, labelled.frames, labelled.names, attack="fgsm", threat="transfer", surrogate=plain
    )
    assert np.array_equal(
        moved, amcdef.perturb(plain, labelled.frames, labelled.names, attack="fgsm")
    )


@pytest.mark.parametrize(
    "options",
    [
        {"attack": "jam"},
        {"psr_db": np.inf},
        {"psr_db": -10, "epsilon": 0.1},
        {"target": "OFDM"},
        {"labels": "OFDM"},
        {"labels": ["QPSK"]},
        {"threat": "transfer"},
        {"stepz": 3},
    ],
)
def test_bad_requests_are_refused(plain, labelled, options):
    with pytest.raises(amcdef.AmcdefError):
        amcdef.perturb(plain, labelled.frames, **options)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA device")
@pytest.mark.parametrize("name", ATTACKS)
def test_attacks_run_on_cuda(name):
    frames, model = amcdef.simulate("QPSK", 8), amcdef.load_model("paper", device="cuda")
    found = amcdef.perturb(model, frames, attack=name, steps=1, in_band=True)
    assert amcdef.measure_psr(frames, found).max() <= -15 + ROUNDING_DB


@pytest.mark.parametrize("chunk", [None, 9])
def test_the_injector_follows_its_duty_cycle(plain, labelled, chunk):
    options = {
        "labels": True,
        "label_classes": plain.classes,
        "perturbation_output": True,
        "flag_output": True,
    }
    injector = amcdef.perturbation_injector(plain, steps=2, duty_cycle=0.25, period=16, **options)
    found, alone, flags, _ = through(
        injector, labelled.frames, labelled.labels.astype("i2"), chunk=chunk
    )
    on = np.arange(len(labelled)) % 16 < 4
    assert np.array_equal(flags, on) and np.array_equal(alone, found - labelled.frames)
    assert np.array_equal(found[~on], labelled.frames[~on])
    expected = amcdef.perturb(plain, labelled.frames, labelled.names, steps=2)
    assert np.mean(np.abs(found - expected)[on] < 1e-4) > 0.99


def test_the_injector_changes_while_it_runs(plain, labelled, capsys):
    import time

    from gnuradio import blocks

    injector = amcdef.perturbation_injector(plain, "noise", enabled=False, perturbation_output=True)
    graph, probe = gr.top_block(), blocks.probe_signal_vc(128)
    graph.connect(
        blocks.vector_source_c(labelled.frames[0], True, 128), injector, blocks.null_sink(1024)
    )
    graph.connect((injector, 1), probe)

    def settles_at(psr_db):
        for _ in range(500):
            found = amcdef.measure_psr(
                labelled.frames[:1], labelled.frames[:1] + np.complex64(probe.level())
            )
            if found[0] == pytest.approx(psr_db, abs=0.01):
                return True
            time.sleep(0.02)

    def send(message):
        injector.to_basic_block()._post(pmt.intern("settings"), message)

    graph.start()
    try:
        injector.set_enabled(True)
        assert settles_at(-15)
        for bad in (
            pmt.to_pmt({"psr_db": -3, "attack": "jam"}),
            pmt.from_long(1),
            pmt.to_pmt({"psr_db": "loud"}),
        ):
            send(bad)
        send(pmt.cons(pmt.intern("target"), pmt.intern("BPSK")))
        send(pmt.to_pmt({"attack": "fgsm", "psr_db": -25}))
        assert settles_at(-25)
        assert injector.injection.schedule.target == "BPSK"
        injector.set_duty_cycle(0)
        assert settles_at(-np.inf)
    finally:
        graph.stop()
        graph.wait()
    assert capsys.readouterr().err.count("ignored a message") == 3


def test_the_universal_attack_goes_before_the_channel(plain):
    def accuracy_with(attack):
        graph, classifier = gr.top_block(), amcdef.amc_classifier(plain)
        graph.connect(
            amcdef.rml_source(plain.classes, dwell=6400, samples=25600, channel=False),
            amcdef.perturbation_injector(plain, attack, -6, continuous=True, steps=100),
            amcdef.rml_channel(25),
            amcdef.frame_slicer(),
            classifier,
        )
        results = collect(graph, classifier)
        run(graph)
        given = results()[0].argmax(axis=1)
        return np.mean(given == np.arange(len(given)) // 50)

    assert accuracy_with("universal") < accuracy_with("noise") - 0.1
