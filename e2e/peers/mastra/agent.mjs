// An agent on Mastra, whose server gives each one an A2A endpoint.
import { Agent } from "@mastra/core/agent";
import { Mastra } from "@mastra/core/mastra";
import { MastraServer } from "@mastra/express";
import { InMemoryTaskStore } from "@mastra/server/a2a/store";
import express from "express";

/** @type {Agent} */
const helper = new Agent({
	id: "helper",
	name: "Mastra",
	instructions: "Help.",
	model: {
		id: "local/scripted",
		url: process.env.OPENAI_BASE_URL,
		apiKey: process.env.OPENAI_API_KEY,
	},
});

/** @type {import("express").Express} */
const app = express().use(express.json());
const mastra = new Mastra({ agents: { helper } });
const taskStore = new InMemoryTaskStore();
await new MastraServer({ app, mastra, taskStore }).init();
app.listen(Number(process.env.PORT), "127.0.0.1");
