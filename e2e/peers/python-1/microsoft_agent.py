"""An agent on Microsoft Agent Framework, whose executor runs in the SDK's server."""

from agent_framework import Agent
from agent_framework.a2a import A2AExecutor
from agent_framework.openai import OpenAIChatCompletionClient
from sdk_agent import serve

agent = Agent(OpenAIChatCompletionClient(model="scripted"), instructions="Help.")
serve("Microsoft Agent Framework", A2AExecutor(agent, stream=True))
