// The bar that is always in view: what is being done, Stop, and what went wrong.
import { $, element } from "./dom.js";
import { address, fileAddress } from "./server.js";

const errors = { connection: null, request: null, work: null };

export function showError(kind, message) {
  errors[kind] = message;
  const first = errors.connection ?? errors.request ?? errors.work;
  Object.assign($("#error"), { hidden: !first, textContent: first ?? "" });
}

function timeLeft(seconds) {
  if (!(seconds >= 1)) return "…";
  return seconds < 90 ? `, about ${Math.round(seconds)} s left` : `, about ${Math.round(seconds / 60)} min left`;
}

function doing({ work, running }) {
  if (work.stopped) return running ? "Stopping…" : "Stopped. What was made is kept.";
  return running ? work.stage + timeLeft(work.seconds) : work.error ? "" : "Done.";
}

// While a request is on its way, the page is `busy` with that.
export function showStatus(picture, number, busy) {
  const { work, running, notes = [], trained } = picture ?? {};
  $("#doing").textContent = busy ?? (work ? doing(picture) : "");
  $("#stop").hidden = !running;
  $("progress").hidden = !running && !busy;
  if (!busy && work?.share > 0 && work.share < 1) $("progress").value = work.share;
  else $("progress").removeAttribute("value");
  showError("work", work?.error && !busy ? `That did not work: ${work.error}` : null);
  if (!($("#forming").hidden = !(running && work.preview))) $("#forming").src = fileAddress(work.preview);
  if ($("#notes").textContent !== notes.join("")) $("#notes").replaceChildren(...notes.map((note) => element("p", {}, note)));
  $("#archive").href = address("/archive");
  Object.assign($("#model"), { href: address(`/pictures/${number}/model`), hidden: running });
  const learned = trained ? `${trained} fully trained network${trained > 1 ? "s" : ""}` : "no trained network";
  $("#learned").textContent = running ? "" : `A model holds your picture, and this one has ${learned}.`;
}
