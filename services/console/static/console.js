// What every page does: stay up to date, post forms, open dialogs and copy.

import {on, place, post, request, sentence, toast} from "./parts.js";
import "./form.js";
import "./tail.js";

const refreshInterval = 2000;
let latestRefresh = 0;

async function refresh() {
  if (!document.querySelector("[data-live]")) return;
  const stale = document.getElementById("stale");
  const mine = ++latestRefresh;
  try {
    const html = await (await request(location.href)).text();
    if (mine === latestRefresh) place(html, "[data-live]");
    stale.hidden = true;
  } catch (error) {
    const text = `This page is out of date. ${sentence(error.message)}`;
    if (stale.textContent !== text) stale.textContent = text;
    stale.hidden = false;
  }
}

async function keepFresh() {
  if (!document.hidden) await refresh();
  setTimeout(keepFresh, refreshInterval);
}
setTimeout(keepFresh, refreshInterval);

on("submit", "form[method=post]", async (form, event) => {
  event.preventDefault();
  if (form.ariaBusy) return;
  const button = event.submitter;
  const dialog = button.closest("dialog");
  const slot = (dialog ?? form).querySelector("[data-failure]");
  form.ariaBusy = button.ariaBusy = "true";
  if (slot) slot.hidden = true;
  try {
    await follow(await post(button.getAttribute("formaction") ?? form.getAttribute("action"), form), form, dialog);
  } catch (error) {
    if (slot) Object.assign(slot, {hidden: false, textContent: sentence(error.message)});
    else toast(error.message);
  }
  form.ariaBusy = button.ariaBusy = null;
});

// follow does what the server's update says.
async function follow(update, form, dialog) {
  if (update.reload) return location.reload();
  if (update.go) {
    sessionStorage.message = update.message ?? "";
    form.dispatchEvent(new Event("saved"));
    return location.assign(update.go);
  }
  if (update.html) place(update.html);
  if (update.done || (update.invalid && form.contains(dialog))) dialog?.close();
  if (update.invalid) showFirstMistake(form);
  if (update.open) document.getElementById(update.open).showModal();
  if (update.message) toast(update.message);
  if (update.done) {
    if (dialog) form.reset();
    for (const box of form.querySelectorAll(":checked")) box.checked = false;
    document.querySelectorAll("[data-load]").forEach(load);
    await refresh();
  }
}

function showFirstMistake(form) {
  const first = form.querySelector("[aria-invalid=true], [name=consent]:not(:checked)") ?? form.querySelector(".mistake");
  first?.closest("details")?.setAttribute("open", "");
  first?.focus();
  first?.scrollIntoView({block: "center"});
}

// A control is invalid while what describes it holds a mistake. In a table of rows, only the row that is named is.
document.addEventListener("placed", () => {
  for (const control of document.querySelectorAll(".field [aria-describedby]")) {
    const says = document.getElementById(control.getAttribute("aria-describedby").split(" ")[0]);
    control.ariaInvalid = says?.querySelector(".mistake") ? "true" : null;
  }
  for (const row of document.querySelectorAll(".row")) {
    const [name, value] = row.children;
    const mistakes = [...row.closest("fieldset").querySelectorAll(".mistake")];
    const invalid = mistakes.some(m => ["", name.value.trim().toLowerCase()].includes(m.dataset.row.toLowerCase()));
    name.ariaInvalid = value.ariaInvalid = invalid ? "true" : null;
  }
});

on("click", "[data-open]", button => document.getElementById(button.dataset.open).showModal());
on("click", "[data-close]", button => button.closest("dialog").close());

on("click", "[data-copy]", async button => {
  const source = document.getElementById(button.dataset.copy) ?? button;
  try {
    await navigator.clipboard.writeText(source.textContent);
    button.classList.add("copied");
    setTimeout(() => button.classList.remove("copied"), 1500);
    toast("Copied");
  } catch {
    // Over plain HTTP to another machine, a page may not use the clipboard.
    getSelection().selectAllChildren(source);
    toast("Selected, for you to copy");
  }
});

on("change", "[data-tick-all]", all => {
  for (const box of all.form.querySelectorAll("[name=id]")) box.checked = all.checked;
});

async function load(button) {
  button.ariaBusy = "true";
  await request(button.dataset.load).then(response => response.json()).then(update => place(update.html), error => toast(error.message));
  button.ariaBusy = null;
}
on("click", "[data-load]", load);
document.querySelectorAll("[data-load]").forEach(load);

if (sessionStorage.message) toast(sessionStorage.message);
sessionStorage.removeItem("message");
