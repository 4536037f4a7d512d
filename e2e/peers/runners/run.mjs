// Runs each program named on standard input, and answers with a line of JSON.
// One process serves many programs, so that a framework is imported only once.
import { createInterface } from "node:readline";
import { pathToFileURL } from "node:url";
import { format, inspect } from "node:util";

/**
 * @param {string} path
 * @returns {Promise<{output: string, error?: string}>}
 */
async function run(path) {
	let output = "";
	console.log = (...values) => {
		output += `${format(...values)}\n`;
	};
	try {
		await import(pathToFileURL(path).href);
		return { output };
	} catch (error) {
		return { output, error: inspect(error) };
	}
}

for await (const path of createInterface({ input: process.stdin })) {
	process.stdout.write(`${JSON.stringify(await run(path))}\n`);
}
