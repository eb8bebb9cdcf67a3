"""The other commands and calls, on small and large inputs."""

import tempfile
from pathlib import Path

import numpy as np
from commands import command, script
from gnuradio import amcdef
from gnuradio.amcdef.model.compilation import new_model
from gnuradio.amcdef.training.loop import seeded_network
from timing import header, row

_LOAD = "from gnuradio import amcdef; assert len(amcdef.load_dataset(sys.argv[1])) == 220_000"
_ARRAY = (
    "cnumpy.core.multiarray\n_reconstruct\n(cnumpy\nndarray\n(I0\ntS'b'\ntR(I1\n(I1000\nI2\nI128\nt"
    "cnumpy\ndtype\n(S'f4'\nI0\nI1\ntR(I3\nS'<'\nNNNI-1\nI-1\nI0\ntbI00\nS{}\np{}\ntb"
)


def write_radioml_pickle(path: Path) -> None:
    """Random values in the shape of RML2016.10a, and in its form: Python 2's text protocol."""
    values = np.random.default_rng(0).normal(0, 0.006, (1000, 2, 128)).astype(np.float32)
    escaped = repr(values.tobytes())[1:]
    keys = [(name, snr) for name in amcdef.MODULATIONS for snr in range(-20, 20, 2)]
    with path.open("w") as file:
        file.write("(d")
        for memo, (name, snr) in enumerate(keys):
            file.write(f"(S'{name}'\nI{snr}\nt{_ARRAY.format(escaped, memo)}s")
        file.write(".")


def write_long_frames(model: Path, recording: Path) -> None:
    """Untrained networks cost what trained ones do."""
    networks = {
        "classifier": seeded_network(0, "compact", len(amcdef.MODULATIONS), 1024),
        "detector": seeded_network(0, "compact", 1, 1024, width=48, blocks=1),
    }
    new_model(networks, classes=amcdef.MODULATIONS, frame_length=1024).save(model)
    np.tile(amcdef.simulate("QPSK", 1024, frame_length=1024).ravel(), 64).tofile(recording)


def main() -> None:
    header("Work", "Seconds", "Peak MB")

    def report(work: str, cost: tuple[float, int]) -> None:
        row(work, f"{cost[0]:.2f}", cost[1])

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        report("`amcdef --help`", script("from gnuradio.amcdef import cli; cli.build_parser()"))
        report("`amcdef info rml`", command("info", "rml"))
        write_radioml_pickle(pickle := folder / "RML2016.10a_dict.pkl")
        size = pickle.stat().st_size / 1e6
        report(f"Loading a RadioML pickle of {size:.0f} MB", script(_LOAD, pickle))
        pickle.unlink()
        for frames in (1, 1000):
            sizes = (
                "--classes",
                ",".join(amcdef.MODULATIONS),
                "--snr",
                "-20:18:2",
                "--frames",
                frames,
            )
            cost = command("generate", folder / "data.npz", *sizes)
            report(f"`amcdef generate`, {220 * frames:,} frames", cost)
        few = "--frames", 1, "--snr", 12, "--psr", -15, "--attack", "pgd"
        for title, options in (
            ("11 frames under PGD", few),
            ("its default attacks at one PSR", ("--psr", -15)),
        ):
            cost = command("evaluate", "rml", "--output", folder / title, *options)
            report(f"`amcdef evaluate rml`, {title}", cost)
        report("`amcdef explain rml`", command("explain", "rml", "--output", folder / "pictures"))
        for frames in (2000, 100_000):
            sizes = "--epochs", 1, "--frames-per-epoch", frames
            cost = command("train", folder / f"{frames}.amcdef", *sizes)
            report(f"`amcdef train`, one epoch of {frames:,} frames", cost)
        sizes = "--detector-frames", 2000, "--detector-epochs", 1, "--tuning-epochs", 1
        cost = command("aft", folder / f"{frames}.amcdef", folder / "defended.amcdef", *sizes)
        report("`amcdef aft`, one epoch of 2,000 frames for each network", cost)
        write_long_frames(model := folder / "long.amcdef", recording := folder / "long.cf32")
        cost = command("run", recording, "--model", model)
        report(f"`amcdef run`, {recording.stat().st_size // 8:,} samples in frames of 1,024", cost)
        cost = command("run", recording, "--model", "rml", "--spectrogram", folder / "band.png")
        report("`amcdef run --model rml --spectrogram` on those samples", cost)
