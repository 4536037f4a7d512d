// A chosen file is read into its field here, so that the form stays plain text.
ui.on('change', '[data-upload]', async (picker) => {
  const [file] = picker.files;
  if (!file) return;
  if (file.size > 64 * 1024) {
    ui.toast('That file is larger than 64 KiB, so it is not a key or a certificate.');
    return;
  }
  const field = picker.form.elements[picker.dataset.upload];
  field.value = await file.text();
  field.dispatchEvent(new Event('input', { bubbles: true }));
});

ui.each('[data-any-origin]', (warning) => {
  const field = warning.closest('form').elements.allowedOrigins;
  const update = () => { warning.hidden = field.value.trim() !== '*'; };
  field.addEventListener('input', update);
  update();
});
