"""Errors that a user can cause and mend. Each message is one line that names the cause."""


class OddcamError(Exception):
    """The base of every error that oddcam raises on purpose."""


class UsageError(OddcamError, ValueError):
    """The call is wrong: a missing path, an unknown detector, a bad setting."""


class ConflictError(UsageError):
    """The call is well formed, but cannot be carried out as things stand."""


class InputError(OddcamError):
    """Footage or labels cannot be read, or there is too little footage."""


class ModelError(OddcamError):
    """A model file is damaged, or newer than this oddcam."""


class WeightsError(OddcamError):
    """The pretrained weights cannot be fetched or found."""


class OddcamWarning(UserWarning):
    """The job went on, but its result may not be what the caller expects."""


class UnreadWarning(OddcamWarning):
    """Some input could not be read in full."""


class WeightsWarning(OddcamWarning):
    """The pretrained weights are missing, so some things cannot be seen."""
