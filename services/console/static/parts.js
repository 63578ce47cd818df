// Talking to the server, and putting its HTML in place without disturbing focus, ticks or what is typed.

export async function request(url, options = {}) {
  const response = await fetch(url, {...options, headers: {"Console-Script": "1"}}).catch(error => {
    throw error.name === "AbortError" ? error : new Error("mongocdc does not answer");
  });
  if (!response.ok) {
    const failure = await response.json().catch(() => ({error: `the server answered ${response.status}`}));
    throw new Error(failure.error);
  }
  return response;
}

export const post = (url, form, signal) =>
  request(url, {method: "POST", body: new URLSearchParams(new FormData(form)), signal}).then(response => response.json());

// place updates each element of the page that has a namesake in html.
export function place(html, selector = "[data-part]") {
  for (const next of new DOMParser().parseFromString(html, "text/html").querySelectorAll(selector)) {
    const current = document.getElementById(idOf(next));
    if (current) morph(current, next);
  }
  document.dispatchEvent(new Event("placed"));
}

// The id property of a form is its control named "id", if it has one.
const idOf = node => node.getAttribute?.("id");
const keyOf = node => node.nodeName + (idOf(node) || node.dataset?.key || "");

function morph(current, next) {
  if (current.nodeType !== Node.ELEMENT_NODE) {
    if (current.nodeValue !== next.nodeValue) current.nodeValue = next.nodeValue;
    return;
  }
  for (const name of new Set([...current.getAttributeNames(), ...next.getAttributeNames()])) {
    const value = next.getAttribute(name);
    if (name === "open" || value === current.getAttribute(name)) continue;
    if (value === null) current.removeAttribute(name);
    else current.setAttribute(name, value);
  }
  // Children are matched by key, and those without one in order. Moving an element takes its focus, so text moves instead.
  const unused = Map.groupBy(current.childNodes, keyOf);
  const children = [...next.childNodes].map(child => {
    const match = unused.get(keyOf(child))?.shift();
    if (match) morph(match, child);
    return match ?? child;
  });
  for (const child of [...unused.values()].flat()) child.remove();
  let position = current.firstChild;
  for (const child of children) {
    while (child.nodeType === Node.ELEMENT_NODE && child.parentNode === current && position !== child && position.nodeType !== Node.ELEMENT_NODE) {
      position = position.nextSibling;
      position.previousSibling.remove();
    }
    if (child === position) position = position.nextSibling;
    else current.insertBefore(child, position);
  }
}

export const sentence = text => text.replace(/^(?!mongo)[a-z](?=[a-z]* )/, letter => letter.toUpperCase()).replace(/\w$/, "$&.");

let fading;

export function toast(text) {
  const element = document.getElementById("toast");
  element.textContent = sentence(text);
  clearTimeout(fading);
  fading = setTimeout(() => (element.textContent = ""), 6000);
}

// on handles an event for the elements that match a selector, whenever they come.
export function on(type, selector, handle) {
  document.addEventListener(type, event => {
    const element = event.target.closest?.(selector);
    if (element) handle(element, event);
  });
}
