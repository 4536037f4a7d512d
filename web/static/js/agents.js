// The agent form: what a pasted card, a name and a pasted header line fill in.

// suggest fills a field unless the user has written in it.
function suggest(field, value) {
  if (field.readOnly || typeof value !== 'string') return;
  if (field.value !== '' && field.value !== field.dataset.suggested) return;
  field.value = value.trim();
  field.dataset.suggested = field.value;
}

function suggestSlug(name) {
  const words = name.value.normalize('NFKD').replace(/\p{M}/gu, '').toLowerCase().match(/[a-z0-9]+/g) ?? [];
  suggest(name.form.elements.slug, words.join('-').slice(0, 100));
}

ui.on('input', '[data-agent-name]', suggestSlug);

ui.on('input', '[data-agent-card]', ({ form, value }) => {
  let card;
  try {
    card = JSON.parse(value.trim());
  } catch {
    return; // Saving says where it is broken.
  }
  const name = form.querySelector('[data-agent-name]');
  suggest(name, card?.name);
  suggest(form.elements.description, card?.description);
  suggestSlug(name);
});

// The address that a warning filled in was the old card's. The server drops it too.
ui.on('input', '[name=cardUrl]', ({ form }) => {
  const override = form.elements['endpoint.url'];
  const suggested = form.elements.suggestedEndpoint;
  if (!suggested?.value) return;
  if (override.value === suggested.value) override.value = '';
  suggested.value = ''; // If it is typed again, it is meant.
});

function splitHeader(field) {
  const [name, value] = field.closest('.row').querySelectorAll('input');
  const line = field.value.match(/^\s*([\w!#$%&'*+.^`|~-]+)\s*:\s*(\S.*?)\s*$/);
  // A value may hold a colon of its own, so it is split only while the name is empty.
  if (line && (field === name || name.value === '')) [, name.value, value.value] = line;
}

ui.on('change', '[data-rows=headers] input', splitHeader);
ui.on('input', '[data-rows=headers] input', (field, event) => event.inputType === 'insertFromPaste' && splitHeader(field));

ui.on('htmx:afterSwap', '.agent-trial', (trial) => trial.scrollIntoView({ block: 'nearest' }));
