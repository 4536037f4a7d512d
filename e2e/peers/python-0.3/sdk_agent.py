"""An agent on the official SDK 0.3. Each piece of the model's answer is a chunk."""

import os
from collections import defaultdict

import uvicorn
from a2a.server.agent_execution import AgentExecutor, RequestContext
from a2a.server.apps import A2AStarletteApplication
from a2a.server.events import EventQueue
from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.tasks import InMemoryTaskStore, TaskUpdater
from a2a.types import AgentCapabilities, AgentCard, Part, TextPart
from a2a.utils import new_task
from openai import AsyncOpenAI
from openai.types.chat import ChatCompletionMessageParam


class Executor(AgentExecutor):
    def __init__(self) -> None:
        self.model = AsyncOpenAI()
        self.chats: dict[str, list[ChatCompletionMessageParam]] = defaultdict(list)

    async def execute(self, context: RequestContext, event_queue: EventQueue) -> None:
        task = new_task(context.message)
        await event_queue.enqueue_event(task)
        updater = TaskUpdater(event_queue, task.id, task.context_id)
        chat = self.chats[task.context_id]
        chat.append({"role": "user", "content": context.get_user_input()})
        append = False
        async for chunk in await self.model.chat.completions.create(
            model="scripted", messages=chat, stream=True
        ):
            if piece := chunk.choices[0].delta.content:
                await updater.add_artifact(
                    [Part(TextPart(text=piece))], "answer", append=append
                )
                append = True
        await updater.complete()

    async def cancel(self, context: RequestContext, event_queue: EventQueue) -> None:
        await TaskUpdater(event_queue, context.task_id, context.context_id).cancel()


port = int(os.environ["PORT"])
card = AgentCard(
    name="Python SDK 0.3",
    description="Answers questions.",
    version="1",
    url=f"http://127.0.0.1:{port}/",
    capabilities=AgentCapabilities(streaming=True),
    default_input_modes=["text/plain"],
    default_output_modes=["text/plain"],
    skills=[],
)
handler = DefaultRequestHandler(Executor(), InMemoryTaskStore())
app = A2AStarletteApplication(card, handler).build()
# h11 is plain uvicorn's parser. LangGraph installs another, which would take its place.
uvicorn.run(app, host="127.0.0.1", port=port, http="h11")
