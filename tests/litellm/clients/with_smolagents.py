from smolagents import LiteLLMModel, ToolCallingAgent, tool


@tool
def tide(port: str) -> str:
    """Tells the time of high water.

    Args:
        port: The port's name.
    """
    return f"{port}: six"


RESULT = []
for streamed in (False, True):
    model = LiteLLMModel("anthropic/claude-sonnet-4-5")
    agent = ToolCallingAgent([tide], model, verbosity_level=-1, stream_outputs=streamed)
    answer = agent.run("When is high water at Oban?")
    RESULT += [answer, agent.memory.steps[1].observations, agent.monitor.get_total_token_counts().total_tokens]
