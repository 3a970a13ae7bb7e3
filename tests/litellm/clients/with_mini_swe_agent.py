import litellm
from minisweagent.agents.default import DefaultAgent
from minisweagent.environments.local import LocalEnvironment
from minisweagent.models.litellm_model import LitellmModel

model = LitellmModel(
    model_name="anthropic/claude-sonnet-4-5", set_cache_control="default_end", model_kwargs={"drop_params": True}
)
agent = DefaultAgent(model, LocalEnvironment(), system_template="Use the shell.", instance_template="{{task}}")
outcome = agent.run("Say hello.")
RESULT = [outcome["exit_status"], outcome["submission"].strip(), round(agent.cost, 9)]
try:
    model.query([{"role": "user", "content": "Hi"}])
except litellm.AuthenticationError as error:
    RESULT.append(error.status_code)
