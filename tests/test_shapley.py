import numpy as np
import pytest
import shap
import torch
from gnuradio import amcdef
from gnuradio.amcdef.defenses.pruning import most_negative
from gnuradio.amcdef.defenses.shapley import expected_gradients
from hypothesis import given
from hypothesis import strategies as st


@pytest.fixture(scope="module")
def frames():
    return amcdef.simulate("QAM16", 2, 14, profile="rml2016")


@pytest.fixture(scope="module")
def background():
    return amcdef.simulate("QPSK", 8, 14, profile="rml2016")


def logits(model, frames):
    return model.network()(torch.from_numpy(np.stack([frames.real, frames.imag], axis=1))).numpy()


@given(st.integers(1, 40), st.integers(1, 30), st.integers(1, 64))
def test_a_linear_model_is_exact(samples, references, batch):
    torch.manual_seed(0)
    weights, inputs, background = (
        torch.randn(n, 2, 5, dtype=torch.float64) for n in (3, 4, references)
    )
    outputs = torch.arange(3).repeat(4, 1)
    values = expected_gradients(
        lambda x: torch.einsum("nij,kij->nk", x, weights),
        inputs,
        background,
        outputs,
        samples,
        batch,
    )
    assert torch.allclose(values, weights * (inputs - background.mean(dim=0))[:, None])


def test_values_agree_with_shaps_gradient_explainer():
    torch.manual_seed(0)
    network = torch.nn.Sequential(torch.nn.Linear(12, 24), torch.nn.Tanh(), torch.nn.Linear(24, 3))
    inputs, background = 2 * torch.randn(3, 12), torch.randn(20, 12)
    theirs = shap.GradientExplainer(network, background).shap_values(inputs, nsamples=4000, rseed=0)
    ours = expected_gradients(network, inputs, background, torch.arange(3).repeat(3, 1), 4000, 512)
    assert ours.numpy().transpose(0, 2, 1) == pytest.approx(theirs, abs=0.02)


def test_the_completeness_residual_shrinks(paper, frames, background):
    column = paper.classes.index("QAM16")
    total = logits(paper, frames)[:, column] - logits(paper, background)[:, column].mean()

    def residual(samples, seed):
        values = amcdef.shapley_values(
            paper, frames, "QAM16", background=background, samples=samples, seed=seed
        )
        return np.abs(values.sum(axis=1) - total).mean()

    many = residual(1024, 0)
    assert many < np.mean([residual(8, seed) for seed in range(6)]) / 3
    assert many < 0.1 * np.abs(total).mean()


def test_both_back_ends_agree_on_a_real_network(frames, background):
    from gnuradio.amcdef.model.compilation import new_model
    from gnuradio.amcdef.training.loop import seeded_network

    network = seeded_network(0, "shap-aft", 2, 32)
    model = new_model({"classifier": network}, classes=("A", "B"), frame_length=32)
    options = {"background": background[:, :32], "samples": 400}
    ours, theirs = (
        amcdef.shapley_values(model, frames[:, :32], "B", backend=b, **options)
        for b in ("amcdef", "shap")
    )
    assert np.corrcoef(ours.ravel(), theirs.ravel())[0, 1] > 0.97


def test_all_classes_hold_the_true_class(rml, frames, background):
    options = {"background": background, "samples": 16}
    every = amcdef.shapley_values(rml, frames, all_classes=True, **options)
    assert every.shape == (2, 128, 12)
    one = amcdef.shapley_values(rml, frames, ["BPSK", "BPSK"], **options)
    assert one == pytest.approx(every[..., rml.classes.index("BPSK")], abs=1e-4)


def test_an_explanation_works_with_shaps_plots(rml, frames, background):
    import matplotlib

    matplotlib.use("Agg")
    explanation = amcdef.shapley_explanation(rml, frames, "QAM16", background=background, samples=8)
    expected = logits(rml, background)[:, rml.classes.index("QAM16")].mean()
    assert explanation.base_values == pytest.approx(expected, abs=1e-4)
    assert len(shap.plots.bar(explanation, show=False).patches) == 10


def test_the_mask_holds_only_negative_positions():
    values = np.array([1, -3, 0, -1, 2, -2.0])
    assert (most_negative(values, 2), most_negative(values, 5)) == ((1, 5), (1, 3, 5))
