// The live tail. Its rows come from the server as HTML, and go on top.

const mostRows = 200;

const list = document.getElementById("tail");
let source, held = false;

function show(text, kind) {
  Object.assign(document.getElementById("tail-state"), {textContent: text, className: `badge ${kind}`});
}

// A browser opens few connections to one server, so a tab that is out of sight gives its own up.
function connect() {
  source?.close();
  document.getElementById("tail-hold").textContent = held ? "Go on" : "Hold";
  if (held || document.hidden) return show("held", "paused");
  source = new EventSource(list.dataset.source);
  source.onopen = () => (list.replaceChildren(), show("live", "streaming")); // it begins with the last few again
  source.onerror = () => show("not connected", "waiting");
  source.addEventListener("row", row => {
    list.insertAdjacentHTML("afterbegin", row.data);
    while (list.children.length > mostRows) list.lastElementChild.remove();
  });
}

function hold(wanted) {
  if (held === wanted) return;
  held = wanted;
  connect();
}

if (list) {
  document.getElementById("tail-hold").onclick = () => hold(!held);
  list.addEventListener("focusin", () => hold(true)); // what is being read must not move
  list.addEventListener("click", () => hold(true));
  document.addEventListener("visibilitychange", connect);
  connect();
}
