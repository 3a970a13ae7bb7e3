"""litellm, with `completion` on exarch's retries, holds and costs: `import exarch.litellm as litellm`.

Every name that is not defined here is litellm's own, and an assignment sets it there. The modules of this package
start with an underscore so that they hide none of litellm's.
"""

import sys
from typing import TYPE_CHECKING, Any

from exarch.wire import loader

loader.load()  # first, so that litellm fetches nothing as it is imported
# ruff: noqa: E402

from exarch.litellm._completions import acompletion, batch_completion, completion
from exarch.litellm._forwarding import forward_other_names
from exarch.litellm._settings import register_model

__all__ = ["acompletion", "batch_completion", "completion", "register_model"]

if TYPE_CHECKING:

    def __getattr__(name: str) -> Any: ...


forward_other_names(sys.modules[__name__])
