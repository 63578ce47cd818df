// The listener form: checking as it is typed, rows of keys and values, and suggestions.

import {on, place, post, request, toast} from "./parts.js";

const typingPause = 350;
const mostChips = 24;

const form = document.querySelector("[data-check]");
let waiting, checking, suggestedFor, unsaved;

function check(delay) {
  clearTimeout(waiting);
  checking?.abort();
  waiting = setTimeout(async () => {
    checking = new AbortController();
    try {
      place((await post(form.dataset.check, form, checking.signal)).html);
    } catch (error) {
      if (error.name !== "AbortError") toast(error.message);
    }
  }, delay);
}

function edited() {
  unsaved = true;
  showChips();
  suggestCollections();
  check(typingPause);
}

async function suggestCollections() {
  const connection = form.elements.connection.value;
  if (connection === suggestedFor) return;
  if (suggestedFor) check(0); // one that was just made is chosen without an input event
  suggestedFor = connection;
  const update = await request(`/connections/${connection}/suggestions`).then(response => response.json(), () => ({}));
  if (update.html && connection === suggestedFor) place(update.html);
}

// Double quotes make a comma part of a name.
const quoted = name => (/[,"]/.test(name) ? `"${name.replaceAll('"', '""')}"` : name);
const itemsOf = input => (input.value.match(/(?:"[^"]*"|[^,])+/g) ?? []).map(item => item.trim()).filter(Boolean);

// A blank list of fields stands for its default, which is the placeholder.
function chosen(group) {
  const input = document.getElementById(group.dataset.for);
  return input.value.trim() || !("paths" in group.dataset) ? itemsOf(input) : [input.placeholder];
}

// begun is the last item, while it is only the start of a suggestion.
function begun(group, items) {
  const last = items.at(-1)?.replace(/^-/, "");
  const names = [...group.children].map(chip => quoted(chip.dataset.key));
  const typing = last && !/,\s*$/.test(document.getElementById(group.dataset.for).value);
  return typing && !names.includes(last) && names.some(name => name.includes(last)) ? last : "";
}

// showChips shows the suggestions that fit what is being typed. They take one tab stop, and arrow keys.
function showChips() {
  form.elements.fields.placeholder = form.elements.output.value === "events" ? "*" : "after";
  for (const group of form.querySelectorAll(".chips")) {
    const items = chosen(group);
    const start = begun(group, items);
    const shown = [];
    for (const chip of group.children) {
      const name = quoted(chip.dataset.key);
      const deep = "paths" in group.dataset && name.split(".").length > 2;
      const fits = start ? name.includes(start) : !deep || items.includes(name);
      chip.hidden = chip !== document.activeElement && !(fits && shown.length < mostChips);
      chip.ariaPressed = items.includes(name);
      chip.tabIndex = -1;
      if (!chip.hidden) shown.push(chip);
    }
    const stop = shown.find(chip => chip === document.activeElement) ?? shown[0];
    if (stop) stop.tabIndex = 0;
  }
}

function toggleChip(chip) {
  const group = chip.parentElement;
  const input = document.getElementById(group.dataset.for);
  const name = quoted(chip.dataset.key);
  let items = chosen(group);
  if (begun(group, items)) items.push((items.pop().startsWith("-") ? "-" : "") + name);
  else if (items.includes(name)) items = items.filter(item => item !== name);
  else items = [...items.filter(item => !("paths" in group.dataset && name.startsWith(`${item}.`))), name]; // a path narrows its parent
  input.value = [...new Set(items)].join(", ");
  edited();
}

function moveAmongChips(chip, event) {
  const shown = [...chip.parentElement.querySelectorAll(".chip:not([hidden])")];
  const at = shown.indexOf(chip);
  const to = {ArrowRight: at + 1, ArrowLeft: at - 1, Home: 0, End: -1}[event.key];
  if (to === undefined) return;
  event.preventDefault();
  shown.at(to % shown.length).focus();
  showChips();
}

if (form) {
  form.addEventListener("input", edited);
  form.addEventListener("submit", () => (clearTimeout(waiting), checking?.abort()));
  form.addEventListener("saved", () => (unsaved = false));
  addEventListener("beforeunload", event => unsaved && event.preventDefault());
  document.addEventListener("placed", () => (showChips(), suggestCollections()));

  on("click", ".chip", toggleChip);
  on("keydown", ".chip", moveAmongChips);
  on("click", "[data-another]", () => (form.elements.sample.value++, check(0)));
  on("input", ".row :first-child", name => name.nextElementSibling.setAttribute("list", `values-${name.value.trim()}`));
  on("click", "[data-add-row]", button => {
    const rows = button.parentElement.querySelector(".rows");
    rows.append(button.parentElement.querySelector("template").content.cloneNode(true));
    rows.lastElementChild.querySelector("input").focus();
  });
  on("click", "[data-remove-row]", button => {
    button.closest("fieldset").querySelector("[data-add-row]").focus();
    button.parentElement.remove();
    edited();
  });

  showChips();
  suggestCollections();
  check(0);
}
