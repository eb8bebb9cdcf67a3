import socket
import subprocess
import sys
import time

import numpy as np
import pytest
import torch
from conftest import COMMAND, ROOT
from flowgraphs import through
from gnuradio import amcdef
from gnuradio.amcdef.defenses.amsa import Amsa, same_class_partners
from gnuradio.amcdef.defenses.augmentations import AUGMENTATIONS, Flip, Rotation
from gnuradio.amcdef.networks import ARCHITECTURES
from gnuradio.amcdef.training.classifier import train_classifier
from gnuradio.amcdef.training.data import SimulatedData
from gnuradio.amcdef.training.loop import Settings, fit, seeded_network, validate
from hypothesis import given
from hypothesis import strategies as st

SMALL = (
    "--classes",
    "BPSK,GFSK",
    "--snr",
    "10:20",
    "--frames-per-epoch",
    "600",
    "--batch-size",
    "60",
)


def test_training_learns(plain):
    assert plain.manifest.recipe["outcome"]["test_accuracy"] > 0.8


def test_every_epoch_and_part_has_new_frames():
    data = SimulatedData(classes=("QPSK", "noise"), frames_per_epoch=50)
    parts = data.epoch(0), data.epoch(1), data.validation(), data.test()
    assert len({frame.tobytes() for part in parts for frame in part.frames}) == 200


@pytest.mark.parametrize(("length", "classes"), [(128, 2), (1024, 3)])
@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_each_network_trains_compiles_streams_and_is_attacked_and_explained(
    architecture, length, classes
):
    data = SimulatedData(
        classes=amcdef.MODULATIONS[:classes], frames_per_epoch=6, frame_length=length
    )
    data.__dict__["runs"] = lambda: [data.test()[:2]]
    model = train_classifier(data, architecture, Settings(epochs=1, batch_size=6, optimizer="adam"))
    frames = data.test().frames[:2]
    streamed, _ = through(amcdef.amc_classifier(model), frames)
    logits = model.torch_module()(torch.from_numpy(np.stack([frames.real, frames.imag], axis=1)))
    assert streamed == pytest.approx(logits.softmax(dim=1).numpy(), abs=0.02)
    attacked = amcdef.perturb(model, frames, attack="fgsm")
    assert amcdef.measure_psr(frames, attacked) == pytest.approx(-15, abs=1)
    values = amcdef.shapley_values(model, attacked, background=frames, samples=2)
    assert values.shape == (2, length) and values.any()


def test_early_stopping_keeps_the_best_epoch(labelled):
    network, wrong = (
        seeded_network(0, "compact", 4, 128),
        labelled[::-1].with_frames(labelled.frames),
    )
    history = fit(network, lambda _: labelled, wrong, Settings(50, 32, patience=2))
    losses = [figures["validation_loss"] for figures in history]
    assert len(history) == np.argmin(losses) + 3
    assert validate(network, wrong)[0] == pytest.approx(min(losses))


def test_a_killed_run_resumes_to_the_same_model(cli, tmp_path):
    arguments = *SMALL, "--epochs", "12", "--augment", "amsa"
    with subprocess.Popen(
        [*COMMAND, "train", "killed.amcdef", *arguments], stderr=subprocess.DEVNULL
    ) as process:
        while not (tmp_path / "killed.amcdef.checkpoint").exists() and process.poll() is None:
            time.sleep(0.01)
        process.kill()
    assert "other settings" in cli("train", "killed.amcdef", *SMALL, status=1)[1]
    assert "resuming after epoch" in cli("train", "killed.amcdef", *arguments)[1]
    cli("train", "whole.amcdef", *arguments)
    assert (tmp_path / "killed.amcdef").read_bytes() == (tmp_path / "whole.amcdef").read_bytes()
    assert not list(tmp_path.glob("*.checkpoint"))


def test_two_processes_train_one_model(tmp_path, monkeypatch):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo")
    torchrun = (
        f"-m torch.distributed.run --nproc-per-node 2 --master-addr 127.0.0.1 --master-port {port}"
    )
    arguments = (
        ROOT / "apps/train_amsa.py",
        "two.amcdef",
        *SMALL,
        "--epochs",
        "3",
        "--device",
        "cpu",
    )
    done = subprocess.run(
        [sys.executable, *torchrun.split(), *arguments],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        timeout=200,
    )
    assert done.stdout.count("Wrote") == 1 and done.stderr.count("epoch 3/3") == 1, done.stderr
    assert (
        amcdef.load_model(tmp_path / "two.amcdef").manifest.recipe["outcome"]["test_accuracy"]
        > 0.95
    )


def test_a_stored_set_trains_and_is_evaluated_on_its_test_part(cli):
    cli("generate", "set.npz", "--classes", "BPSK,GFSK", "--snr", "0,20", "--frames", 50)
    assert "destroy" in cli("train", "set.npz", status=2)[1]
    cli("train", "m.amcdef", "--data", "set.npz", "--epochs", 2, "--batch-size", 20)
    out, _ = cli(
        "evaluate",
        "m.amcdef",
        "--data",
        "set.npz",
        "--attack",
        "noise",
        "--psr",
        -10,
        "--frames",
        99,
    )
    assert "40 frames of 2 classes from the test part of set.npz" in out


@pytest.mark.parametrize("name", AUGMENTATIONS)
def test_each_augmentation_plugs_into_the_loop(cli, name):
    cli("train", "m.amcdef", *SMALL, "--epochs", 2, "--augment", name)
    assert amcdef.load_model("m.amcdef").manifest.recipe["outcome"]["test_accuracy"] > 0.9


@pytest.mark.parametrize(
    "arguments", ["--network mlp", "--augment flip --alpha 2", "--split 1:1:1", "--classes QPSK"]
)
def test_bad_arguments_exit_with_2(cli, arguments):
    cli("train", "m.amcdef", *arguments.split(), status=2)


@given(st.lists(st.integers(0, 3), min_size=1, max_size=30))
def test_partners_are_others_of_the_same_class(labels):
    labels = torch.tensor(labels)
    partners = same_class_partners(torch.eye(4)[labels])
    assert torch.equal(labels[partners], labels)
    assert torch.equal(partners == torch.arange(len(labels)), labels.bincount()[labels] == 1)


def test_amsa_is_the_union_of_its_four_parts(plain, labelled):
    from gnuradio.amcdef import _core

    data = labelled[np.random.default_rng(0).permutation(128)[:40]]
    iq, targets = torch.from_numpy(_core.unit_planes(data.frames)[0]), torch.eye(4)[data.labels]
    frames, labels = Amsa(-10, share=(0.5, 0.5), predicted_weight=0.25)(
        plain.network(), iq, targets, 0
    )
    sizes = [40, 20, 20, 20, 40]
    (clean, examples, between, _, mixed), weights = frames.split(sizes), labels.split(sizes)
    assert (
        torch.equal(clean, iq) and torch.equal(weights[4], targets) and not torch.equal(mixed, iq)
    )
    assert (examples - iq[:20]).abs().max() == pytest.approx(0.05**0.5, rel=1e-4)
    said = torch.eye(4)[plain.network()(examples).argmax(dim=1)]
    assert torch.allclose(weights[1], 0.75 * targets[:20] + 0.25 * said)
    share = ((between - iq[:20]).norm(dim=(1, 2)) / (examples - iq[:20]).norm(dim=(1, 2)))[:, None]
    assert torch.allclose(weights[2], torch.lerp(targets[:20], weights[1], share), atol=1e-4)
    assert len(Amsa(share=(0, 0), mixes=0)(plain.network(), iq, targets, 0)[0]) == 40


@pytest.mark.parametrize("augment", [Rotation(), Flip()])
def test_rotation_and_flip_give_four_versions_of_a_frame(augment):
    frames, _ = augment(None, torch.tensor([[[1.0], [2.0]]]).repeat(100, 1, 1), None, 0)
    assert len(frames.unique(dim=0)) == 4 and torch.allclose(
        frames.norm(dim=1), torch.tensor(5**0.5)
    )


@pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA device")
@pytest.mark.parametrize("network", ARCHITECTURES)
def test_training_runs_on_cuda(cli, network):
    cli(
        "train",
        "m.amcdef",
        *SMALL,
        "--epochs",
        3,
        "--augment",
        "amsa",
        "--network",
        network,
        "--device",
        "cuda",
    )
    assert amcdef.load_model("m.amcdef").manifest.recipe["outcome"]["test_accuracy"] > 0.6


def test_training_goes_on_from_a_model(cli, plain):
    plain.save("first.amcdef")
    more = "--start-from first.amcdef --snr 10:30 --frames-per-epoch 400 --epochs 1"
    more += " --learning-rate 1e-5"
    assert "differ" in cli("train", "second.amcdef", *more.split(), status=2)[1]
    cli("train", "second.amcdef", *more.split(), "--classes", ",".join(plain.classes))
    recipe = amcdef.load_model("second.amcdef").manifest.recipe
    assert (
        recipe["outcome"]["test_accuracy"] > 0.8
        and recipe["started_from"]["outcome"]["epochs"] == 3
    )
