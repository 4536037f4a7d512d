"""An agent on Pydantic AI, served by fasta2a."""

import os

import uvicorn
from fasta2a.pydantic_ai import agent_to_a2a
from pydantic_ai import Agent
from pydantic_ai.models.openai import OpenAIChatModel

port = int(os.environ["PORT"])
agent = Agent(OpenAIChatModel("scripted"), name="Pydantic AI", instructions="Help.")
app = agent_to_a2a(agent, url=f"http://127.0.0.1:{port}")
uvicorn.run(app, host="127.0.0.1", port=port)
