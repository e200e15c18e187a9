// The results. What is shown already is left alone, so that nothing flickers or closes as more arrive.
import { $, element, sizeText } from "./dom.js";
import { address, fileAddress } from "./server.js";
import { view } from "./viewer.js";

const link = (href, label) => element("a", { href, download: "" }, label);
const fileLink = (file, label = file.name) => link(fileAddress(file.key), label);

function card(group, result, number) {
  const file = result.files.at(-1), src = fileAddress(result.preview);
  const [down, across] = group.wrap.map((wraps) => (wraps ? 2 : 1));
  const pictures = Array.from({ length: down * across }, () => element("img", { src, alt: `Result of seed ${result.seed}` }));
  const shown = file.name.endsWith(".mp4")
    ? element("video", { src, autoplay: true, loop: true, muted: true, playsInline: true })
    : element("button", { className: "view", onclick: () => view(group, number) }, ...pictures);
  shown.style.setProperty("--across", across);
  const caption = `Seed ${result.seed}, ${sizeText(result.size)}${down * across > 1 ? ", shown tiled" : ""}`;
  const others = result.files.slice(0, -1).map((each) => element("p", {}, fileLink(each)));
  const needs = group.needs.map((each) => element("p", {}, "It needs ", fileLink(each)));
  return element(
    "figure", {}, shown,
    element("figcaption", {}, element("span", {}, caption), fileLink(file, "Download")), ...others,
    element("details", {}, element("summary", {}, "Command that repeats it"), element("code", {}, result.command), ...needs),
  );
}

function section(group, picture) {
  const heading = element("div", { className: "row" }, element("h2", {}, group.title), element("span", {}, `of ${picture.title}`));
  const label = group.style === "painting" ? "Save the style (it contains the painting)" : "Save the style";
  if (group.style) heading.append(link(address(`/groups/${group.number}/style`), label));
  const made = element("section", { id: `group-${group.number}` }, heading, element("div", { className: "cards" }));
  made.dataset.number = group.number;
  const older = [...$("#results").children].find((each) => Number(each.dataset.number) < group.number);
  return $("#results").insertBefore(made, older ?? null);
}

export function showResults({ groups, pictures }) {
  if (!groups.length) $("#results").replaceChildren();
  for (const group of groups) {
    const cards = $(".cards", $(`#group-${group.number}`) ?? section(group, pictures[group.picture]));
    for (let number = cards.children.length; number < group.results.length; number++) {
      cards.append(card(group, group.results[number], number));
    }
  }
}
