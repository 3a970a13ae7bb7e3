"""The least that a script does to print a streamed reply, with each client. `startup` runs these."""

_TYPED = "messages=[{{'role': 'user', 'content': 'Why is the sky blue?'}}]"
_PRINT_CHUNKS = """
for chunk in chunks:
    if chunk.choices and chunk.choices[0].delta.content:
        print(chunk.choices[0].delta.content, flush=True)
"""
EXARCH = """
import exarch
provider = exarch.Bureau.open(services={services!r}).connect({model!r}, account={account!r})
for text in provider.stream('Why is the sky blue?'):
    print(text, flush=True)
"""
LITELLM = f"""
import litellm
chunks = litellm.completion({_TYPED}, stream=True, **{{litellm!r}})
{_PRINT_CHUNKS}"""
SDKS = {
    "openai": f"""
import openai
client = openai.OpenAI(base_url={{url!r}})
chunks = client.chat.completions.create(model={{model!r}}, {_TYPED}, stream=True)
{_PRINT_CHUNKS}""",
    "openai-responses": """
import openai
client = openai.OpenAI(base_url={url!r})
for event in client.responses.create(model={model!r}, input='Why is the sky blue?', stream=True):
    if event.type == 'response.output_text.delta':
        print(event.delta, flush=True)
""",
    "anthropic": f"""
import anthropic
client = anthropic.Anthropic(base_url={{root!r}})
for event in client.messages.create(model={{model!r}}, max_tokens=4096, {_TYPED}, stream=True):
    if event.type == 'content_block_delta':
        print(event.delta.text, flush=True)
""",
    "gemini": """
from google import genai
client = genai.Client(vertexai=False, http_options=dict(base_url={root!r}, api_version='v1'))
for chunk in client.models.generate_content_stream(model={model!r}, contents='Why is the sky blue?'):
    print(chunk.text, flush=True)
""",
}
