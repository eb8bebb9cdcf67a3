"""Which model may take over from another in a running flowgraph."""

from ..errors import ArgumentError
from ..model.model import Model, ModelLike, load_model


def successor(running: Model, model: ModelLike) -> Model:
    """`model`, loaded to run as `running` does. Ports cannot change size, nor columns meaning."""
    if not isinstance(model, Model):
        stored = load_model(model)
        model = running.with_content(stored.manifest, stored.members)
        model.name = stored.name
    if model.frame_length != running.frame_length:
        raise ArgumentError(
            f"the model {model.name} takes frames of {model.frame_length} samples, and the "
            f"running one {running.frame_length}"
        )
    if model.classes != running.classes:
        raise ArgumentError(
            f"the model {model.name} must have the running one's classes, in order: "
            f"{', '.join(running.classes)}"
        )
    return model
