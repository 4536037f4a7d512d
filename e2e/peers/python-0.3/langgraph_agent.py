"""A graph for LangGraph's server, which gives each one an A2A endpoint."""

from langchain.agents import create_agent
from langchain_openai import ChatOpenAI

graph = create_agent(ChatOpenAI(model="scripted"), system_prompt="Help.")
