// What is typed into a form stays with the tab until it is saved or cancelled, even over a reload.

export function isChanged(field) {
  if (field.matches("select")) return !field.selectedOptions[0]?.defaultSelected && !isFirstOfNone(field);
  return field.matches("input, textarea") && field.value !== field.defaultValue;
}

export function isEdited(form) {
  return [...form.elements].some(isChanged);
}

// With the hidden fields, which say what version it was typed against.
export function saveDraft(form) {
  if (!isEdited(form)) return dropDraft(form);
  const fields = [...form.elements].filter((field) => field.type === "hidden" || isChanged(field));
  const draft = Object.fromEntries(fields.map((field) => [field.name, field.value]));
  try {
    sessionStorage.setItem(keyOf(form), JSON.stringify(draft));
  } catch {
    dropDraft(form); // it is too large to keep, and an older one must not come back
  }
}

export function dropDraft(form) {
  sessionStorage.removeItem(keyOf(form));
}

export function restoreDrafts() {
  const isHeld = !!document.getElementById("main").dataset.hold; // a reload is a new reading
  for (const form of document.querySelectorAll("form[method=post][id]")) {
    const draft = JSON.parse(sessionStorage.getItem(keyOf(form)));
    for (const [name, value] of Object.entries(draft ?? {})) {
      const field = form.elements.namedItem(name);
      if (field && !(isHeld && field.type === "hidden")) field.value = value;
    }
    if (draft && !isHeld && !document.querySelector("dialog[open]")) form.closest("dialog")?.showModal();
  }
}

function isFirstOfNone(select) {
  return select.selectedIndex <= 0 && ![...select.options].some((option) => option.defaultSelected);
}

// Not `form.id`, which a field of that name would shadow.
function keyOf(form) {
  return `draft ${location.pathname} ${form.getAttribute("id")}`;
}
