"""Vertex AI: requests. Each path follows that of the model's publisher."""

from urllib.parse import quote

from litellm.llms.vertex_ai.gemini.vertex_and_google_ai_studio_gemini import VertexGeminiConfig
from litellm.llms.vertex_ai.vertex_ai_partner_models.anthropic.transformation import VertexAIAnthropicConfig

from exarch.wire.adapter import Json
from exarch.wire.anthropic.adapter import AnthropicAdapter
from exarch.wire.chat.adapter import ChatAdapter
from exarch.wire.gemini.adapter import GeminiAdapter
from exarch.wire.prompt import Prompt


class VertexGeminiAdapter(GeminiAdapter):
    config = VertexGeminiConfig()
    provider = "vertex_ai"
    url_schemes = ()  # litellm would go and ask each address what it holds


class VertexClaudeAdapter(AnthropicAdapter):
    config = VertexAIAnthropicConfig()
    url_schemes = ()

    def path(self, streamed: bool) -> str:
        return _raw_path(self.target.model, streamed)

    def body(self, prompt: Prompt, headers: dict[str, str]) -> Json:
        body = super().body(prompt, headers)
        del body["model"], headers["anthropic-version"]
        return {"anthropic_version": "vertex-2023-10-16", **body}  # litellm's class leaves it to its caller


class VertexMistralAdapter(ChatAdapter):
    """Chat Completions, but not at the path that the other open models share."""

    def path(self, streamed: bool) -> str:
        return _raw_path(self.target.model.removeprefix("mistralai/"), streamed)

    def body(self, prompt: Prompt, headers: dict[str, str]) -> Json:
        return super().body(prompt, headers) | {"model": self.target.model.removeprefix("mistralai/").partition("@")[0]}


def _raw_path(model: str, streamed: bool) -> str:
    return f"/models/{quote(model, safe='@')}:{'streamRawPredict' if streamed else 'rawPredict'}"
