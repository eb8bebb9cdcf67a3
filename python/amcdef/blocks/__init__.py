"""GNU Radio blocks. Each adapts a library function to the scheduler, and holds no algorithm."""

from ..errors import AmcdefError

try:
    from gnuradio import gr  # noqa: F401
except ImportError as error:
    raise AmcdefError(
        f"flowgraphs need GNU Radio 3.10, which this Python cannot import ({error}). Install "
        "`gnuradio` with apt or conda, and make any venv with --system-site-packages"
    ) from error
