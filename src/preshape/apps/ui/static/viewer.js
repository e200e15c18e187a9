// One result at 100%: flipped against its source, repeated across the window, or taken as the next picture.
import { $ } from "./dom.js";
import { address } from "./server.js";

const dialog = $("#viewer"), frame = $("#view"), image = $("#view img");
let shown = null;

function show() {
  const { group, number } = shown, [down, across] = group.wrap;
  const url = address($("#flip").checked ? `/pictures/${group.picture}/view` : `/groups/${group.number}/${number}/view`);
  const repeats = $("#repeat").checked, fits = $("#fit").checked;
  Object.assign(image, { src: url, hidden: repeats });
  frame.classList.toggle("fit", fits);
  frame.style.backgroundImage = repeats ? `url("${url}")` : "";
  frame.style.backgroundRepeat = down === across ? "repeat" : across ? "repeat-x" : "repeat-y";
  frame.style.backgroundSize = fits ? "33.4% auto" : `${group.results[number].size[0] / devicePixelRatio}px auto`;
}

export function view(group, number) {
  shown = { group, number };
  $("#flip").checked = false;
  $("#repeat").checked = group.wrap.includes(true);
  $("#next").hidden = group.moves;
  show();
  dialog.showModal();
}

// One pixel of the picture to one of the screen.
image.onload = () => image.style.setProperty("--width", `${image.naturalWidth / devicePixelRatio}px`);
dialog.onchange = show;
dialog.onkeydown = (event) => event.key.toLowerCase() === "f" && !event.ctrlKey && $("#flip").click();
$("#close").onclick = () => dialog.close();
$("#next").onclick = () => {
  dialog.close();
  dispatchEvent(new CustomEvent("result-chosen", { detail: shown.group.results[shown.number].files.at(-1).key }));
};
