"""What an endpoint's error means for the built-in agent, which can get round some of them."""

import re

from decorbench.errors import DecorError, InstrumentError
from decorbench.models.endpoint import Endpoint
from decorbench.models.gateway.failures import Failure
from decorbench.models.model import ContextFullError, RequestOptions, ToolsRefusedError

# Compatible servers agree on no status or code for these, so their words are all there is.
_FULL = r"context.(length|window|size)|prompt is too long|maximum (context|model length)"
_NO_TOOLS = (
    r"(support|unrecognized|unknown|unexpected|extra).{0,60}\btools?\b"
    r"|\btools?\b.{0,60}(support|require|not (allowed|permitted))"
)


def require_passing(failure: Failure, endpoint: Endpoint, terms: RequestOptions) -> None:
    """Raise what a failure means, unless the same request may yet succeed."""
    told = f"{endpoint.provider}:{endpoint.model}: {failure.describe()}"

    def says(pattern: str) -> bool:
        about_the_request = failure.status in (400, 404, 422, 500, 501)
        return about_the_request and bool(re.search(pattern, failure.text[:4000], re.IGNORECASE))

    if failure.status == 413 or says(_FULL):
        raise ContextFullError(failure.describe())
    if terms.effort and says("effort"):
        raise InstrumentError(f"{told}\nChoose other levels with --harness effort=LEVEL.")
    if terms.tools and says(_NO_TOOLS):
        raise ToolsRefusedError(told)
    if remedy := failure.remedy(endpoint):
        raise InstrumentError(f"{told}\n{remedy}")
    if not failure.may_pass:
        raise DecorError(told)
