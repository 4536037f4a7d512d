"""An agent on the official SDK 1.x. Each piece of the model's answer is a chunk."""

import os
from collections import defaultdict

import uvicorn
from a2a.helpers import new_task_from_user_message, new_text_part
from a2a.server.agent_execution import AgentExecutor, RequestContext
from a2a.server.events import EventQueue
from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.routes import create_agent_card_routes, create_jsonrpc_routes
from a2a.server.tasks import InMemoryTaskStore, TaskUpdater
from a2a.types import AgentCapabilities, AgentCard, AgentInterface
from openai import AsyncOpenAI
from openai.types.chat import ChatCompletionMessageParam
from starlette.applications import Starlette


class Executor(AgentExecutor):
    def __init__(self) -> None:
        self.model = AsyncOpenAI()
        self.chats: dict[str, list[ChatCompletionMessageParam]] = defaultdict(list)

    async def execute(self, context: RequestContext, event_queue: EventQueue) -> None:
        task = new_task_from_user_message(context.message)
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
                    [new_text_part(piece)], "answer", append=append
                )
                append = True
        await updater.complete()

    async def cancel(self, context: RequestContext, event_queue: EventQueue) -> None:
        await TaskUpdater(event_queue, context.task_id, context.context_id).cancel()


def serve(name: str, executor: AgentExecutor) -> None:
    port = int(os.environ["PORT"])
    interface = AgentInterface(
        url=f"http://127.0.0.1:{port}/",
        protocol_binding="JSONRPC",
        protocol_version="1.0",
    )
    card = AgentCard(
        name=name,
        description="Answers questions.",
        version="1",
        supported_interfaces=[interface],
        capabilities=AgentCapabilities(streaming=True),
        default_input_modes=["text/plain"],
        default_output_modes=["text/plain"],
    )
    handler = DefaultRequestHandler(executor, InMemoryTaskStore(), card)
    routes = [*create_agent_card_routes(card), *create_jsonrpc_routes(handler, "/")]
    uvicorn.run(Starlette(routes=routes), host="127.0.0.1", port=port)


if __name__ == "__main__":
    serve("Python SDK 1", Executor())
