"""An AMSA epoch beside the same epoch as a plain eager float loop."""

import torch
from gnuradio import amcdef
from gnuradio.amcdef.attacks.settings import attack_named
from gnuradio.amcdef.defenses.amsa import Amsa, same_class_partners
from gnuradio.amcdef.formats.dataset import Dataset
from gnuradio.amcdef.training.data import generate
from gnuradio.amcdef.training.loop import Settings, fit, seeded_network
from timing import header, row, timed, unit_planes
from torch import Tensor
from torch.nn.functional import cross_entropy, one_hot

_AMSA = Amsa()
_EPSILON = attack_named("pgd", psr_db=_AMSA.psr_db).unit_bound(128)
# Each network's batch size, and the frames of each class in its epoch.
_NETWORKS = {"compact": (512, 560), "shap-aft": (128, 70), "cnn": (128, 70), "lstm": (128, 47)}


def _examples(network: torch.nn.Module, iq: Tensor, targets: Tensor) -> tuple[Tensor, Tensor]:
    network.eval()
    delta = _EPSILON * (2 * torch.rand_like(iq) - 1)
    for _ in range(_AMSA.steps):
        loss = cross_entropy(network(iq + delta.requires_grad_()), targets)
        step = _EPSILON * torch.autograd.grad(loss, delta)[0].sign()
        delta = (delta.detach() + step).clamp(-_EPSILON, _EPSILON)
    with torch.no_grad():
        predicted = one_hot(network(iq + delta).argmax(dim=1), targets.shape[1]).float()
    network.train()
    return iq + delta, torch.lerp(targets, predicted, _AMSA.predicted_weight)


def _blend(first: tuple[Tensor, Tensor], second: tuple[Tensor, Tensor]) -> tuple[Tensor, Tensor]:
    weight = torch.rand(len(first[0]), 1)
    return first[0].lerp(second[0], weight[..., None]), first[1].lerp(second[1], weight)


def plain_epoch(network: torch.nn.Module, data: Dataset, batch: int) -> None:
    """The same parts of each batch and the same number of attack steps, with Adam."""
    frames, labels = unit_planes(data.frames), one_hot(torch.from_numpy(data.labels).long()).float()
    optimizer = torch.optim.Adam(network.parameters())
    for rows in torch.randperm(len(frames)).tensor_split(len(frames) // batch):
        iq, targets = frames[rows], labels[rows]
        count = round(len(iq) * torch.empty(()).uniform_(*_AMSA.share).item())
        originals = iq[:count], targets[:count]
        examples = _examples(network, *originals)
        parts = [(iq, targets), examples]
        parts += [_blend(originals, examples) for _ in range(_AMSA.interpolations)]
        parts.append(_blend((iq, targets), (iq[same_class_partners(targets)], targets)))
        inputs, wanted = map(torch.cat, zip(*parts, strict=True))
        optimizer.zero_grad()
        cross_entropy(network(inputs), wanted).backward()
        optimizer.step()


def race(architecture: str, batch: int, each: int) -> None:
    data = generate(amcdef.MODULATIONS, [12], each, seed=8)
    network = seeded_network(0, architecture, len(data.classes), 128)
    settings = Settings(epochs=1, batch_size=batch)
    # The better of two epochs, since the first also pays for the libraries' set-up.
    plain = timed(lambda: plain_epoch(network, data, batch), 2)[0]
    ours = timed(lambda: fit(network, lambda _: data, data[:16], settings, augment=_AMSA), 2)[0]
    row(architecture, len(data), batch, f"{plain:.2f}", f"{ours:.2f}", f"{plain / ours:.1f}")


def main() -> None:
    header("Network", "Frames", "Batch", "Plain loop, seconds", "amcdef, seconds", "× plain")
    for architecture, sizes in _NETWORKS.items():
        race(architecture, *sizes)
