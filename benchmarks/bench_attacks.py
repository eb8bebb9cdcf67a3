"""PGD and C&W beside Foolbox and ART, each with the least effort that reaches the same result."""

import warnings
from collections.abc import Callable, Sequence

import foolbox
import numpy as np
import torch
from art.attacks.evasion import CarliniL2Method, ProjectedGradientDescent
from art.estimators.classification import PyTorchClassifier
from gnuradio import amcdef
from gnuradio.amcdef.model.compilation import undefended
from gnuradio.amcdef.model.model import Model
from gnuradio.amcdef.training.data import generate
from timing import header, row, timed, unit_planes

_BOUND = 4.0  # beyond any sample of a unit-power frame
_PSR_DB = -20
_SLACK = 0.02


class Contest:
    def __init__(self, model: Model, profile: str, count: int) -> None:
        data = model.fitted(generate(amcdef.MODULATIONS, [12], count, profile=profile, seed=4321))
        # The peers attack the float network, so that is what judges them.
        self.exact = Model(model.manifest, model.members, engine="onnx")
        for judge in (model, self.exact):
            data = data[judge.classify(data.frames).labels == data.names]
        self.model, self.names, self.labels = model, data.names, torch.from_numpy(data.labels)
        self.iq = unit_planes(data.frames)
        self.frames, module = self._complex(self.iq), model.torch_module()
        self.foolbox = foolbox.PyTorchModel(module, (-_BOUND, _BOUND))
        loss, shape = torch.nn.CrossEntropyLoss(), tuple(self.iq.shape[1:])
        self.art = PyTorchClassifier(
            module, loss, shape, len(model.classes), clip_values=(-_BOUND, _BOUND)
        )

    @staticmethod
    def _complex(found: np.ndarray | torch.Tensor) -> np.ndarray:
        found = np.asarray(found)
        return found if found.ndim == 2 else found[:, 0] + 1j * found[:, 1]

    def race(
        self, name: str, attacks: dict[str, Callable], efforts: Sequence, psr_db: float
    ) -> None:
        """Success is a wrong label within the PSR. The goal is the better peer's best."""

        def attempt(tool: str, effort: object) -> tuple[float, float]:
            torch.manual_seed(0)
            seconds, found = timed(lambda: self._complex(attacks[tool](effort)))
            judge = self.model if tool == "amcdef" else self.exact
            wrong = judge.classify(found).labels != self.names
            return seconds, np.mean(
                wrong & (amcdef.measure_psr(self.frames, found) <= psr_db + 0.01)
            )

        full = {tool: attempt(tool, efforts[-1]) for tool in ("Foolbox", "ART")}
        goal, times = max(success for _, success in full.values()) - _SLACK, {}
        for tool in attacks:
            hopeless = tool in full and full[tool][1] < goal
            for effort in efforts[-1:] if hopeless else efforts:
                known = effort == efforts[-1] and tool in full
                seconds, success = full[tool] if known else attempt(tool, effort)
                if success >= goal:
                    times[tool] = seconds
                    break
            peers = [time for peer, time in times.items() if peer != "amcdef"]
            ratio = f"{min(peers) / seconds:.1f}" if tool == "amcdef" and tool in times else ""
            reached = f"{success:.1%}" + ("" if success >= goal else " (short)")
            row(
                name,
                self.model.name,
                len(self.names),
                tool,
                effort,
                reached,
                f"{seconds:.2f}",
                ratio,
            )

    def pgd(self) -> None:
        epsilon = (10 ** (_PSR_DB / 10) / 2) ** 0.5
        iq, labels = self.iq.numpy(), self.labels.numpy()

        def foolbox_pgd(steps: int) -> torch.Tensor:
            attack = foolbox.attacks.LinfPGD(rel_stepsize=max(2.5 / steps, 0.25), steps=steps)
            return attack(self.foolbox, self.iq, self.labels, epsilons=epsilon)[1]

        def art_pgd(steps: int) -> np.ndarray:
            size = epsilon * max(2.5 / steps, 0.25)
            options = {"max_iter": steps, "num_random_init": 1, "batch_size": 128, "verbose": False}
            return ProjectedGradientDescent(
                self.art, eps=epsilon, eps_step=size, **options
            ).generate(iq, labels)

        def ours(steps: int) -> np.ndarray:
            options = {"psr_db": _PSR_DB, "steps": steps, "stop_margin": 0.01}
            return amcdef.perturb(self.model, self.frames, self.names, **options)

        attacks = {"Foolbox": foolbox_pgd, "ART": art_pgd, "amcdef": ours}
        self.race("PGD", attacks, (3, 5, 7, 10, 14, 20, 28, 40), _PSR_DB)

    def cw(self) -> None:
        def foolbox_cw(effort: tuple[int, int]) -> torch.Tensor:
            attack = foolbox.attacks.L2CarliniWagnerAttack(
                *effort, stepsize=0.005, initial_const=0.3
            )
            return attack(self.foolbox, self.iq, self.labels, epsilons=None)[1]

        def art_cw(effort: tuple[int, int]) -> np.ndarray:
            # Each of its iterations is a line search of several passes.
            options = {"binary_search_steps": effort[0], "max_iter": max(1, effort[1] // 10)}
            attack = CarliniL2Method(
                self.art, initial_const=0.3, batch_size=128, verbose=False, **options
            )
            return attack.generate(self.iq.numpy(), self.labels.numpy())

        def ours(effort: tuple[int, int]) -> np.ndarray:
            options = {"psr_db": _PSR_DB, "searches": effort[0], "steps": effort[1]}
            return amcdef.perturb(self.model, self.frames, self.names, attack="cw", **options)

        attacks = {"Foolbox": foolbox_cw, "ART": art_cw, "amcdef": ours}
        self.race("C&W", attacks, ((2, 5), (2, 10), (3, 10), (3, 20), (4, 30), (5, 40)), _PSR_DB)


def main() -> None:
    warnings.simplefilter("ignore")
    header("Attack", "Model", "Frames", "Tool", "Effort", "Success", "Seconds", "× faster peer")
    for name, profile, count in (("paper", "rml2016", 12), ("rml", "rml", 100)):
        contest = Contest(undefended(amcdef.load_model(name)), profile, count)
        contest.pgd()
        contest.cw()
