"""Fitting a request's schemas to a vendor. What it cannot enforce is still told to the model."""

from exarch.wire.schemas.fitting import Fitted, fit
from exarch.wire.schemas.rules import ANTHROPIC, GEMINI, OPENAI, OPENAI_BASIC, Rules

__all__ = ["ANTHROPIC", "GEMINI", "OPENAI", "OPENAI_BASIC", "Fitted", "Rules", "fit"]
