// What the console's scripts find on the page, for the type check.

/** The helpers of js/0-ui.js. */
declare const ui: {
	on<E extends Element = HTMLElement>(
		type: string,
		selector: string,
		handle: (element: E, event: Event) => void,
	): void;
	each<E extends Element = HTMLElement>(
		selector: string,
		prepare: (element: E) => void,
	): void;
	toast(message: string): void;
	csrf(): string;
};

/** The part of htmx that the console calls. */
declare const htmx: {
	onLoad(prepare: (root: Node) => void): void;
	process(element: Element): void;
	trigger(element: Element, type: string, detail?: object): boolean;
};
