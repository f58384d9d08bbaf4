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
