"""Where alerts go, and when."""

from oddcam.config.fields import Hours, Seconds, TlsSection, WebAddress
from oddcam.config.mqtt import Mqtt


class Notify(TlsSection):
    """Its TLS settings are the webhook's."""

    webhook: WebAddress | None = None
    mqtt: Mqtt | None = None
    hours: Hours = ()
    cooldown: Seconds = 30
    offline_after: Seconds = 30
