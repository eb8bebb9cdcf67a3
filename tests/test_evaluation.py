import json
from dataclasses import replace

import numpy as np
import pytest
from gnuradio import amcdef
from gnuradio.amcdef.attacks.attacker import Attacker
from gnuradio.amcdef.evaluation.metrics import rate
from gnuradio.amcdef.evaluation.robustness import Plan, evaluate
from gnuradio.amcdef.evaluation.store import Store
from gnuradio.amcdef.evaluation.trials import Bench, Outcome, worst_of
from gnuradio.amcdef.model.model import Model
from gnuradio.amcdef.networks.compact import Compact
from gnuradio.amcdef.training.data import generate
from scipy.stats import binomtest

SMALL = "--classes", "BPSK,QPSK", "--snr", "10,20", "--frames", 4, "--steps", 3


def accuracies(model):
    return {
        (r["threat"], r["attack"], r["psr_db"]): r["accuracy"]["value"] for r in model["attacked"]
    }


@pytest.mark.parametrize("hits", [0, 7, 40])
def test_intervals_are_wilsons(hits):
    found, expected = rate(np.arange(40) < hits), binomtest(hits, 40).proportion_ci(method="wilson")
    assert (found["low"], found["high"]) == pytest.approx(expected, abs=1e-4)


def test_the_worst_case_is_taken_frame_by_frame():
    def outcome(right, flagged):
        return Outcome(np.array(right), np.array(right) > 0, np.array(flagged) > 0, np.zeros(4))

    worst = worst_of([outcome([1, 0, 0, 1], [0, 1, 1, 0]), outcome([0, 1, 0, 1], [1, 0, 0, 1])])
    assert worst.right.tolist() == [False, False, False, True]
    assert worst.silently_wrong.tolist() == [False, False, True, False]


def test_figures_are_those_of_the_deployed_engine(plain, labelled):
    plan = Plan(("fgsm", "pgd"), psrs_db=(-20, -10))
    (model,) = evaluate([plain], Bench(labelled, Store()), plan)["models"]
    found = accuracies(model)
    attacked = labelled.with_frames(
        amcdef.perturb(plain, labelled.frames, labelled.names, psr_db=-20)
    )
    assert found["adaptive", "pgd", -20] == pytest.approx(plain.accuracy(attacked), abs=1e-4)
    assert found["adaptive", "worst case", -10] == min(found.values())
    assert np.trace(model["clean"]["confusion"]) == round(plain.accuracy(labelled) * len(labelled))
    assert not any(model["masked_gradients"].values())


def test_masked_gradients_are_flagged_and_bypassed(plain, labelled, monkeypatch):
    plain = Model(plain.manifest, plain.members, engine="onnx")  # its gradients are Torch's
    features = Compact.features
    monkeypatch.setattr(Compact, "features", lambda self, iq: features(self, iq.detach() + 0 * iq))
    monkeypatch.setattr(
        "gnuradio.amcdef.attacks.budget.Budget.random_point", lambda _, u, __: 0 * u
    )
    plan = Plan(("pgd",), psrs_db=(-10,), queries=150)
    (model,) = evaluate([plain], Bench(labelled, Store()), plan)["models"]
    found = accuracies(model)
    assert model["masked_gradients"]["an unbounded attack fails"]
    assert found["adaptive", "worst case", -10] <= found["adaptive", "square", -10]
    assert found["adaptive", "square", -10] < found["adaptive", "pgd", -10] - 0.3


def test_a_run_resumes_but_never_reuses_other_settings(plain, labelled, tmp_path, monkeypatch):
    bench, plan = Bench(labelled[::8], Store(tmp_path)), Plan(("pgd",), psrs_db=(-15,), steps=2)
    first = evaluate([plain], bench, plan)
    monkeypatch.setattr(Attacker, "__call__", lambda *_, **__: 1 / 0)
    assert evaluate([plain], bench, plan) == first
    for changed in ((bench, replace(plan, steps=3)), (replace(bench, seed=1), plan)):
        with pytest.raises(ZeroDivisionError):
            evaluate([plain], *changed)


def test_the_command_reports_every_threat_on_one_page(cli, plain, tmp_path):
    plain.save(name := "<b>$x_{.amcdef")
    attacks = (
        "--attack",
        "fgsm,pgd,noise",
        "--psr",
        -12,
        "--threat",
        "static,transfer,over-the-air",
        "--queries",
        5,
    )
    results = json.loads(cli("evaluate", "rml", name, *SMALL, *attacks, "--json")[0])
    assert results == json.loads((tmp_path / "evaluation/results.json").read_text())
    threats = {row["threat"] for row in results["models"][0]["attacked"]}
    assert threats == {"adaptive", "static", "transfer", "over-the-air"}
    page = (tmp_path / "evaluation/report.html").read_text()
    assert (
        page.count("<img") == 8
        and "<b>" not in page
        and "http" not in page.replace("base64", " ").split(" ")
    )


@pytest.mark.parametrize(
    "arguments",
    [
        "--attack pgd,jam",
        "--psr inf",
        "--target OFDM",
        "--threat transfer",
        "--data short.npz",
        "--data odd.npz",
    ],
)
def test_what_cannot_work_is_refused_before_any_work(cli, arguments, monkeypatch, tmp_path):
    generate(["QPSK"], [10], 4, frame_length=64).save("short.npz")
    replace(generate(["QPSK"], [10], 4), classes=("OFDM",)).save("odd.npz")
    monkeypatch.setattr(Model, "classify", lambda *_: 1 / 0)
    cli("evaluate", "rml", *arguments.split(), status=2)
    assert not (tmp_path / "evaluation").exists()


def test_explain_draws_three_pictures(cli, tmp_path):
    cli("explain", "rml", "--classes", "BPSK,QPSK", "--frames", 2, "--samples", 4)
    pictures = {path.name: path.read_bytes()[:4] for path in (tmp_path / "explanation").iterdir()}
    assert pictures == dict.fromkeys(["positions.png", "classes.png", "frame.png"], b"\x89PNG")


def test_the_shap_aft_study_has_its_controls(cli, monkeypatch):
    from gnuradio.amcdef.evaluation import shap_aft_study, study_reports

    for module in (shap_aft_study, study_reports):
        monkeypatch.setattr(module, "CW_ITERATIONS", (1,))
        monkeypatch.setattr(module, "EPSILONS", (0.025, 0.1))
    sizes = "--test-frames 12 --tuning-frames 20 --tuning-epochs 1 --shapley-samples 1 --seeds 1"
    results = json.loads(
        cli("reproduce", "shap-aft", "--model", "rml", "--json", *sizes.split())[0]
    )
    assert list(results["masks"]) == list(shap_aft_study.MASKS)
    assert all("adaptive 0.1" in row for row in results["defences"].values())
    assert results["detection"]["pgd 0.1"]["psr_db"] == pytest.approx(0, abs=1.5)


def test_the_amsa_study_takes_a_real_file(cli):
    generate(["BPSK", "GFSK"], [0, 10], 40).save("set.npz")
    part = "compact:II:1:none,amsa,ablations"
    (result,) = json.loads(
        cli("reproduce", "amsa", "--data", "set.npz", "--part", part, "--json")[0]
    )
    assert len(result["results"]) == 12 and result["snr_db"] == [0, 10]
    assert (
        result["results"]["amsa"]["pgd"] == result["results"]["amsa: 75% to 100% attacked"]["pgd"]
    )
    assert len(result["results"]["amsa"]["embedding"]) == len(result["embedded_labels"])
