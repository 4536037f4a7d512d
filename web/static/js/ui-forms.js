// Sections that follow a field, repeatable rows, and refused forms.
function chosenValues(form, name) {
  return [...form.querySelectorAll(`[name="${CSS.escape(name)}"]`)]
    .filter((field) => !field.matches(':disabled') && (field.checked || !['checkbox', 'radio'].includes(field.type)))
    .map((field) => field.value);
}

// A hidden section is also disabled, so that its fields are not sent.
function reveal(section) {
  const wanted = JSON.parse(section.dataset.values);
  const shown = chosenValues(section.closest('form'), section.dataset.when).some((value) => wanted.includes(value));
  section.hidden = section.disabled = !shown;
  section.dataset.ready = '';
}

ui.each('[data-when]', reveal);
ui.on('change', 'form', (form) => form.querySelectorAll('[data-when]').forEach(reveal));

const listOf = (rows) => rows.querySelector(':scope > .rows-list');

// renumber keeps names such as headers[1].name in step with the rows' order.
function renumber(rows) {
  const prefix = `${rows.dataset.rows}[`;
  [...listOf(rows).children].forEach((row, i) => {
    for (const attribute of ['name', 'data-when']) {
      for (const element of row.querySelectorAll(`[${attribute}^="${CSS.escape(prefix)}"]`)) {
        const rest = element.getAttribute(attribute).slice(prefix.length);
        element.setAttribute(attribute, prefix + i + rest.slice(rest.indexOf(']')));
      }
    }
  });
}

let added = 0;

ui.on('click', '[data-row]', (button) => {
  const rows = button.closest('[data-rows]');
  const row = button.closest('.row');
  switch (button.dataset.row) {
    case 'add': {
      const blank = rows.querySelector(':scope > template').innerHTML;
      listOf(rows).insertAdjacentHTML('beforeend', blank.replaceAll('__row__', `new${added++}`));
      const fresh = listOf(rows).lastElementChild;
      htmx.process(fresh);
      htmx.trigger(fresh, 'htmx:load', { elt: fresh });
      fresh.querySelector('input:not([type=hidden]), select, textarea')?.focus();
      break;
    }
    case 'remove':
      row.remove();
      rows.querySelector(':scope > [data-row=add]').focus();
      break;
    case 'up':
      if (row.previousElementSibling) row.after(row.previousElementSibling);
      break;
    case 'down':
      if (row.nextElementSibling) row.before(row.nextElementSibling);
      break;
  }
  renumber(rows);
});

// The server drops blank rows. Dropping them here too keeps the numbers equal.
document.addEventListener('submit', ({ target: form }) => {
  for (const rows of form.querySelectorAll('[data-rows]')) {
    for (const row of [...listOf(rows).children]) {
      if ([...row.querySelectorAll('[name]')].every((field) => field.value.trim() === '')) row.remove();
    }
    renumber(rows);
  }
}, true);

// No page carries a secret, so the browser keeps those typed in a refused form.
let secrets = new Map();

document.addEventListener('htmx:beforeSwap', ({ detail }) => {
  if (detail.target.id !== 'main') return;
  const typed = detail.xhr.status < 400 ? [] : [...detail.target.querySelectorAll('[data-secret]:enabled')];
  secrets = new Map(typed.map((field) => [field.name, field.value]));
});

ui.on('htmx:afterSwap', '#main', (main, event) => {
  if (event.target !== main) return;
  for (const field of main.querySelectorAll('[data-secret]')) {
    if (secrets.has(field.name)) field.value = secrets.get(field.name);
  }
  secrets.clear();
});

ui.each('#main', (main) => {
  const refused = main.querySelector('[aria-invalid=true]');
  if (!refused) return;
  for (const details of main.querySelectorAll('details:has([aria-invalid=true])')) details.open = true;
  // Its section may be about to be revealed.
  queueMicrotask(() => refused.focus());
});

ui.on('click', '[data-replace]', (button) => {
  const secret = button.closest('.stored-secret');
  const field = secret.querySelector('[data-secret]');
  const replacing = secret.toggleAttribute('data-replacing', button.dataset.replace === 'begin');
  field.value = '';
  secret.querySelectorAll(':checked').forEach((remove) => { remove.checked = false; });
  (replacing ? field : secret.querySelector('[data-replace=begin]')).focus();
});
