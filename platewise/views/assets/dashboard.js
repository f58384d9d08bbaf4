// Conveniences only: every page works without them.
const byId = (id) => document.getElementById(id);

// A file that is chosen, or dropped anywhere on the page, is read at once.
const picker = document.querySelector(".drop input");
if (picker) {
  picker.form.querySelector("button").style.display = "none";
  picker.addEventListener("change", () => picker.files.length && picker.form.requestSubmit());
  addEventListener("pageshow", () => picker.form.reset());
  for (const name of ["dragover", "dragleave", "drop"]) {
    addEventListener(name, (event) => {
      event.preventDefault();
      document.body.classList.toggle("dragging", name === "dragover");
      if (name !== "drop" || !event.dataTransfer.files.length) return;
      if (event.dataTransfer.files.length > 1) return alert("Drop one file at a time.");
      picker.files = event.dataTransfer.files;
      picker.form.requestSubmit();
    });
  }
}

// A page follows its campaign, but is not reloaded under the hands of someone who is using it.
let inUse = false;
for (const name of ["click", "input", "submit"]) {
  addEventListener(name, (event) => (inUse ||= !!event.target.closest("form, details, a")));
}

async function follow(news) {
  if (!document.hidden) {
    try {
      const pulse = await (await fetch(news.dataset.pulse)).json();
      byId("working").textContent = pulse.working ?? "Signed out";
      const changed = pulse.mark !== news.dataset.mark;
      if (changed && !inUse) return location.reload();
      news.hidden = !changed;
    } catch {
      byId("working").textContent = "The server is not answering";
    }
  }
  setTimeout(follow, 2000, news);
}
if (byId("news")) setTimeout(follow, 1000, byId("news"));

// A reagent that is picked by name joins its list, and its structure is drawn at once.
for (const pick of document.querySelectorAll("[data-adds]")) {
  const list = byId(pick.dataset.adds);
  const kind = list.previousElementSibling;
  const offer = () => (pick.parentNode.hidden = kind.value !== "substances");
  kind.addEventListener("change", offer);
  offer();
  pick.addEventListener("keydown", (event) => event.key === "Enter" && (event.preventDefault(), add()));
  pick.addEventListener("change", add);
  async function add() {
    const name = pick.value.trim();
    if (!name) return;
    pick.value = "";
    list.value = `${list.value.trim()}\n${name}`.trim();
    list.rows = Math.min(8, list.value.split("\n").length + 1);
    const { image } = await (await fetch(`/structure?${new URLSearchParams({ text: name })}`)).json();
    const card = Object.assign(document.createElement("div"), { className: "card" });
    card.append(Object.assign(document.createElement("b"), { textContent: name }));
    if (image) card.append(Object.assign(new Image(), { src: image, alt: "" }));
    pick.parentNode.nextElementSibling.append(card);
  }
}

// A long form is not left by accident.
const setup = document.querySelector("form.setup");
if (setup) {
  let unsaved = !!setup.querySelector(".note");
  setup.addEventListener("input", () => (unsaved = true));
  setup.addEventListener("submit", () => (unsaved = false));
  addEventListener("beforeunload", (event) => unsaved && event.preventDefault());
}
