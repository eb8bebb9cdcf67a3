"""Describe a model, or list the shipped ones."""

import argparse
import json


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", nargs="?", help="a shipped model's name, or a model file")
    parser.add_argument("--json", action="store_true", help="print the whole manifest as JSON")


def run(options: argparse.Namespace) -> None:
    from ..model.int8 import chosen_kernels
    from ..model.model import load_model, shipped_models

    if options.model is None:
        print(json.dumps(shipped_models()) if options.json else "\n".join(shipped_models()))
        return
    model = load_model(options.model)
    manifest = model.manifest
    if options.json:
        print(manifest.to_json())
        return
    rows: dict[str, object] = {
        "model": f"{model.name} ({model.digest})",
        "classes": ", ".join(model.classes),
        "frame length": f"{model.frame_length} samples",
        "engine": f"int8 ({chosen_kernels()})" if model.engine == "int8" else model.engine,
        "tuner": "on by default" if manifest.tuner else "off by default",
    }
    for role, network in manifest.networks.items():
        size = f"{network.get('parameters')} parameters, {network.get('macs')} MACs a frame"
        size = "no gradients" if manifest.is_foreign(role) else size
        rows[role] = f"{network['architecture']} on {network.get('features')}: {size}"
    rows["mask" if model.has_detector else "defence"] = list(model.mask) or "none"
    for name, value in manifest.recipe.items():
        parts = value.items() if isinstance(value, dict) else None
        rows[name] = ", ".join(f"{key}={item}" for key, item in parts) if parts else value
    for name, value in rows.items():
        if value is not None:
            line = f"{name + ': ':<14}{value}"
            print(line if line.isprintable() else ascii(line)[1:-1])
