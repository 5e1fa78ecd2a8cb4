"""The package's exceptions."""


class Error(RuntimeError):
    """The plugin, GStreamer or CUDA refused or failed. The text names the cause."""


class PipelineError(Error):
    """An element posted an error. `element` is its name, and `debug` has GStreamer's details."""

    def __init__(self, text: str, element: str = "", debug: str = "") -> None:
        super().__init__(text)
        self.element = element
        self.debug = debug


class PipelineWarning(RuntimeWarning):
    """An element posted a warning."""
