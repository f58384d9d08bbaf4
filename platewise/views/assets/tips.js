// Shows an SVG shape's <title> at once, and on a tap. Without script, the browser shows it on hover.
const tip = Object.assign(document.createElement("div"), { id: "tip", role: "tooltip", hidden: true });
document.body.append(tip);
for (const title of document.querySelectorAll("svg title")) {
  title.parentNode.ariaLabel = title.parentNode.dataset.tip = title.textContent;
  title.remove();
}

function showTip(event) {
  const shape = event.target.closest?.("[data-tip]");
  tip.hidden = !shape;
  if (!shape) return;
  tip.textContent = shape.dataset.tip;
  tip.style.left = "0";
  const place = (at, size, room) => Math.max(4, at + 16 + size < room ? at + 16 : at - 16 - size);
  const { clientWidth, clientHeight } = document.documentElement;
  tip.style.top = `${place(event.clientY, tip.offsetHeight, clientHeight)}px`;
  tip.style.left = `${place(event.clientX, tip.offsetWidth, clientWidth)}px`;
}
addEventListener("pointermove", showTip);
addEventListener("pointerdown", showTip);
addEventListener("scroll", () => (tip.hidden = true));
