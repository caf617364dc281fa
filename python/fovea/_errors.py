"""An exception for each way in which a call of the C library can fail."""


class Error(Exception):
    """The base of Fovea's exceptions. Its text is the library's message."""


class InvalidError(Error, ValueError):
    """An argument or a pipeline is wrong. A pipeline's mistakes are all there, one a line."""


class BadDataError(Error, ValueError):
    """A picture is corrupt or too large."""


class FailedError(Error, RuntimeError):
    """A stream failed, as for a missing input or a full disk."""


class Timeout(Error, TimeoutError):
    """The wait ran out. Trying again is safe."""


class EndOfStream(Error):
    """The stream has no more results, takes no more input, or stopped before a ticket's turn."""
