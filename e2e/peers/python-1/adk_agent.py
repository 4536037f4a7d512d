"""An agent on Google ADK."""

import os

import uvicorn
from a2a.server.agent_execution import RequestContext
from google.adk.a2a.converters.part_converter import A2APartToGenAIPartConverter
from google.adk.a2a.converters.request_converter import (
    AgentRunRequest,
    convert_a2a_request_to_agent_run_request,
)
from google.adk.a2a.executor.a2a_agent_executor import A2aAgentExecutor
from google.adk.a2a.executor.config import A2aAgentExecutorConfig
from google.adk.a2a.utils.agent_to_a2a import to_a2a
from google.adk.agents import Agent
from google.adk.agents.run_config import StreamingMode
from google.adk.integrations.openai import OpenAILlm


def with_streaming(
    context: RequestContext, part_converter: A2APartToGenAIPartConverter
) -> AgentRunRequest:
    """By default ADK waits for the model's whole answer."""
    request = convert_a2a_request_to_agent_run_request(context, part_converter)
    request.run_config.streaming_mode = StreamingMode.SSE
    return request


port = int(os.environ["PORT"])
config = A2aAgentExecutorConfig(request_converter=with_streaming)
app = to_a2a(
    Agent(name="adk", model=OpenAILlm(model="scripted"), instruction="Help."),
    host="127.0.0.1",
    port=port,
    agent_executor_factory=lambda runner: A2aAgentExecutor(
        runner=runner, config=config
    ),
)
uvicorn.run(app, host="127.0.0.1", port=port)
