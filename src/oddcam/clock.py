"""Seconds as people read them."""

DAY = 86_400.0  # seconds


def length(seconds: float) -> str:
    """As `clock`, but in days and hours from two days on."""
    days, hours = divmod(round(seconds / 3600), 24)
    return clock(seconds) if days < 2 else f"{days} days" + f" {hours} h" * bool(hours)


def clock(seconds: float) -> str:
    """`1:02:03.4`, or `2:03.4`. Rounding comes first, so 59.96 s is never `0:60.0`."""
    minutes, tenths = divmod(round(seconds * 10), 600)
    hours, minutes = divmod(minutes, 60)
    rest = f"{tenths / 10:04.1f}"
    return f"{hours}:{minutes:02d}:{rest}" if hours else f"{minutes}:{rest}"
