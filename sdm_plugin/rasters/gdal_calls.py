"""GDAL's failures as user errors, without touching the exception mode that QGIS shares."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from osgeo import gdal, ogr, osr

from ..errors import InputError


@contextmanager
def gdal_calls(failure: str) -> Iterator[None]:
    """Turn a failure in the block into an InputError that starts with `failure`."""
    with ExitStack() as stack:
        for module in (gdal, ogr, osr):
            if hasattr(module, "ExceptionMgr"):
                stack.enter_context(module.ExceptionMgr(useExceptions=False))
        gdal.PushErrorHandler("CPLQuietErrorHandler")
        stack.callback(gdal.PopErrorHandler)
        gdal.ErrorReset()
        try:
            yield
        except RuntimeError as error:
            raise InputError(f"{failure} (GDAL: {error})") from error


@contextmanager
def thread_options(**options: str) -> Iterator[None]:
    """GDAL's configuration options, for this thread and this block alone."""
    for key, value in options.items():
        gdal.SetThreadLocalConfigOption(key, value)
    try:
        yield
    finally:
        for key in options:
            gdal.SetThreadLocalConfigOption(key, None)


@contextmanager
def failures_into(found: list[str]) -> Iterator[None]:
    """Collect what GDAL reports as failed, for callers that carry on regardless."""

    def note(level: int, number: int, message: str) -> None:
        if level >= gdal.CE_Failure and not found:
            found.append(message)

    gdal.PushErrorHandler(note)
    try:
        yield
    finally:
        gdal.PopErrorHandler()


def must(result: Any) -> Any:
    """Return the result of a GDAL call that signals failure with None."""
    if result is None:
        raise RuntimeError(gdal.GetLastErrorMsg())
    return result


def must_have_succeeded() -> None:
    """For calls such as FlushCache, which report failure only through the error state."""
    if gdal.GetLastErrorType() >= gdal.CE_Failure:
        raise RuntimeError(gdal.GetLastErrorMsg())
