"""An agent on Strands."""

import os

from strands import Agent
from strands.models.openai import OpenAIModel
from strands.multiagent.a2a import A2AServer


def create_agent(_context_id: str) -> Agent:
    return Agent(
        model=OpenAIModel(model_id="scripted"),
        name="Strands",
        description="Answers questions.",
        callback_handler=None,
    )


port = int(os.environ["PORT"])
# h11 is plain uvicorn's parser. LangGraph installs another, which would take its place.
A2AServer(agent_factory=create_agent, host="127.0.0.1", port=port).serve(http="h11")
